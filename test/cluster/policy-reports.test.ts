import fs from 'node:fs';
import path from 'node:path';
import { Connection } from '../../src/kube/connection.js';
import { Credentials } from '../../src/kube/credentials.js';
import { buildReport } from '../../src/report/build.js';
import { REPORTS_PATH } from '../../src/report/format.js';
import { createApiClient } from '../helpers/api-client.js';
import { chartTests, denied } from '../helpers/chart-cluster.js';
import { CRDS } from '../helpers/chart-crds.js';
import { CLUSTER } from '../helpers/cluster-tests.js';
import { createHostTree } from '../helpers/host-tree.js';
import { kubeletCertificate } from '../helpers/identities.js';
import { startProcess } from '../helpers/processes.js';
import { startProgram } from '../helpers/program.js';
import { reportOf } from '../helpers/reports.js';
import { eventually } from '../helpers/wait.js';

const { test, helm, placePod, cluster } = chartTests();
const CRD = `${CRDS}/hostreports.hostcaps.dev`;
const besideTheServer = (program) =>
  path.join(path.dirname(CLUSTER.available['kube-apiserver']), program);

const reportFor = (name, metadata = {}) => {
  const report = buildReport({ node: { name, uid: 'any' }, facts: new Map(), time: 0 });
  return { ...report, metadata: { ...report.metadata, ...metadata } };
};

test('an upgrade from a release with no reports brings the CRD', async (t) => {
  await helm.upgrade(t, { config: { report: false } });
  await t.throwsAsync(cluster().api.get(CRD), { message: /not found/ });
  await helm.upgrade(t, { kubeletReports: { enabled: true } });
  t.deepEqual((await eventually(() => cluster().api.get(REPORTS_PATH))).items, []);
});

const CALLERS = {
  "a pod's token": (_, { pod }) => pod,
  "a kubelet's certificate"(t, { node }) {
    const { pem } = kubeletCertificate(cluster(), node.name);
    const ca = fs.readFileSync(cluster().authority.certFile);
    return createApiClient(t, cluster().url, { ca, cert: pem, key: pem });
  },
};

for (const [who, clientOf] of Object.entries(CALLERS))
  test(`${who} can write only its own report, owned by its own Node`, async (t) => {
    const placed = await placePod(t);
    const [api, own] = [clientOf(t, placed), placed.node.name];
    const other = `other-than-${own}`;
    const post = (report) => api.post(REPORTS_PATH, report);
    await eventually(async () => {
      const tried = api.post(`${REPORTS_PATH}?dryRun=All`, reportFor(other));
      return /only the report/.test(await tried.then(String, String));
    });
    await cluster().api.post(REPORTS_PATH, reportFor(other));
    await denied(t, api.delete(`${REPORTS_PATH}/${other}`), /only the report/);
    await denied(
      t,
      api.request(
        'PUT',
        `${REPORTS_PATH}/${other}`,
        await cluster().api.get(`${REPORTS_PATH}/${other}`),
      ),
      /only the report/,
    );
    await denied(t, api.delete(REPORTS_PATH), /cannot deletecollection/);
    await denied(
      t,
      post(reportFor(own, { name: undefined, generateName: own })),
      /only the report/,
    );

    const [owner] = reportFor(own).metadata.ownerReferences;
    for (const ownerReferences of [
      [],
      [{ ...owner, name: other }],
      [{ ...owner, kind: 'Namespace' }],
      [{ ...owner, blockOwnerDeletion: true }],
      [owner, { ...owner, name: other, uid: 'another' }],
    ])
      await denied(t, post(reportFor(own, { ownerReferences })), /owned by its Node alone/);
    await denied(t, post(reportFor(own, { finalizers: ['example.com/stay'] })), /finalizers/);

    const stored = await post(reportFor(own));
    await api.request('PUT', `${REPORTS_PATH}/${own}`, { ...stored, spec: { formatVersion: 1 } });
    await api.delete(`${REPORTS_PATH}/${own}`);
  });

test("under the chart's policy the agent keeps a report, which has columns and goes with its Node", async (t) => {
  const { node, kubeconfig } = await placePod(t);
  await node.create();
  const [host, report] = [createHostTree(t), reportOf(node)];
  const args = ['--kubeconfig', kubeconfig, '--node-name', node.name];
  await startProgram(t, { host, args, config: { report: true, interval: '200ms' } });
  await report.until();
  host.write({ 'etc/os-release': 'ID=ubuntu\nVERSION_ID="26.04"\n' });
  await report.until(({ spec }) => spec.history.length > 0);
  await eventually(async () => (await node.events('HostChanged')).length === 1);

  const { columnDefinitions, rows } = await new Connection(
    new Credentials(cluster().adminKubeconfig, {}),
  ).request<any>({
    path: report.path,
    accept: 'application/json;as=Table;g=meta.k8s.io;v=v1',
  });
  t.like(
    Object.fromEntries(columnDefinitions.map(({ name }, index) => [name, rows[0].cells[index]])),
    {
      OS: 'ubuntu 26.04',
      Kernel: '6.12.38+deb13-amd64',
      Threads: 1,
      GPUs: 0,
      Change: 'os.version 26.04, was 24.04',
    },
  );

  const controllers = besideTheServer('kube-controller-manager');
  if (!fs.existsSync(controllers) && process.env.CI !== 'true')
    return t.log(`the report's removal is not tested without ${controllers}`);
  startProcess(t, controllers, [
    `--kubeconfig=${cluster().adminKubeconfig}`,
    '--controllers=garbagecollector',
    '--leader-elect=false',
    '--secure-port=0',
  ]);
  await node.delete();
  await eventually(async () => !(await report.get()), { timeout: 90_000 });
});

test('turning reports off removes the CRD, and with it every report', async (t) => {
  await helm.upgrade(t, { config: { report: false } });
  await eventually(() =>
    cluster()
      .api.get(CRD)
      .then(
        () => false,
        ({ status }) => status === 404,
      ),
  );
  await t.throwsAsync(cluster().api.get(REPORTS_PATH));
});
