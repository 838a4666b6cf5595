import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { factsOfReport, REPORTS_PATH } from '../../src/report/format.js';
import { bigServer, gpuAddress, link, service } from '../helpers/big-server.js';
import { clusterTests, logs, QUICK } from '../helpers/cluster-tests.js';
import { blockDevice, virtualInterface } from '../helpers/hardware.js';
import { AGENT_RULES, serviceAccountKubeconfig } from '../helpers/identities.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { installReportCrd, reportOf } from '../helpers/reports.js';
import { applyRights } from '../helpers/rights.js';
import { eventually, sleep } from '../helpers/wait.js';

const { test, setUp: setUpNode } = clusterTests();
const ON = { ...QUICK, interval: '500ms', report: true };
const SMALL = { devices: 12, modules: 5, builtIn: 5 };
const LOSE_A_GPU = { [`sys/bus/pci/devices/${gpuAddress(7)}`]: null };
const QUIET_MS = 3000;

const rights = () => loadAll(fs.readFileSync(path.join(PROJECT, 'systemd/reports.yaml'), 'utf8'));
const changesIn = ({ spec }) => spec.history.map(({ fact, from, to }) => `${fact} ${from} ${to}`);

async function setUp(t, size: object = SMALL, more = {}) {
  const parts = await setUpNode(t, { files: bigServer(size), config: ON, ...more });
  return { ...parts, report: reportOf(parts.node) };
}

test('with no right, and then no CRD, the labels come and doctor says why', async (t) => {
  const { cluster, node, host, once, start, run, report } = await setUp(t);
  t.regex((await once()).stderr, /cannot write the report.*403/);
  t.is((await node.labels())['gpu.hostcaps.dev/nvidia'], '8');
  t.regex((await run({ args: ['doctor'] })).stdout, /warn +report +cannot list, watch, create/);

  await applyRights(cluster, rights());
  const doctor = async () => (await run({ args: ['doctor'] })).stdout;
  await eventually(async () => /warn +report +the HostReport CRD is not/.test(await doctor()));
  const agent = await start();
  await logs(agent, 'the HostReport CRD is not installed');
  await sleep(QUIET_MS);
  host.write(LOSE_A_GPU);
  await eventually(async () => (await node.events('HostChanged')).length > 0);

  await installReportCrd(cluster);
  t.true(changesIn(await report.until(undefined, 90_000)).includes('gpu.count 8 7'));
  t.is(agent.stderr.split('cannot keep the report').length, 2);
  t.regex(await doctor(), /ok +report/);
});

test('a large server takes under 15 kB, with a full history', async (t) => {
  const { node, host, once, report } = await setUp(t, {});
  await once();
  host.write({
    ...LOSE_A_GPU,
    'proc/modules': bigServer({ ...SMALL, modules: 220 })['proc/modules'],
  });
  await once();
  const stored = await report.get();
  t.log(JSON.stringify(stored).length);
  t.true(JSON.stringify(stored).length < 15_000);
  t.true(stored.spec.history.length > 20);
  t.is(stored.metadata.ownerReferences[0].uid, (await node.get()).metadata.uid);

  t.like(stored.spec.summary, { gpus: 7, os: 'ubuntu 24.04', lastChange: '7 GPUs, was 8' });
});

test('nothing is written at rest, at a restart, or for pods and jobs', async (t) => {
  const { node, host, start, once, report } = await setUp(t);
  const agent = await start();
  await report.until();
  await agent.stop();
  const writes = node.writes();
  await once();
  await start();
  await eventually(() => report.requests().filter(({ verb }) => verb === 'watch').length === 2);
  const requests = report.requests().length;
  host.write({
    ...virtualInterface('veth1a2b3c'),
    ...blockDevice('loop0', 'virtual/block'),
    ...service('run-r0123abcd'),
    'proc/modules': bigServer(SMALL)['proc/modules'].replaceAll(' 0 -', ' 3 -'),
  });
  await sleep(QUIET_MS);
  t.is(report.writes(), 1);
  t.is(report.requests().length, requests);
  t.is(node.writes(), writes);
  t.is((await node.status()).sources.services, undefined);
});

test('a lost GPU and a new kernel are recorded, across a reboot too, each with one Event', async (t) => {
  const { node, host, start, operate, report } = await setUp(t);
  const problems = () => operate('status', '--problems', node.name);
  const agent = await start();
  await report.until();
  t.is((await problems()).code, 0);
  host.write(LOSE_A_GPU);
  await report.until((stored) => changesIn(stored).includes('gpu.count 8 7'));
  const [event] = await eventually(async () => {
    const events = await node.events('HostChanged');
    return events.length > 0 && events;
  });
  t.like(event, { type: 'Warning', message: '7 GPUs, was 8; 7 PCI devices 0302 10de:2330, was 8' });
  const { code, stdout } = await problems();
  t.is(code, 1);
  t.regex(stdout, /lost-hardware +7 GPUs, was 8/);

  await agent.stop();
  host.write({ 'proc/sys/kernel/osrelease': '6.14.0\n' });
  await start();
  const stored = await report.until((each) => each.spec.summary.kernel === '6.14.0');
  t.deepEqual(changesIn(stored), [
    'gpu.count 8 7',
    'pci.devices 8 7',
    'kernel.version 6.12.38+deb13-amd64 6.14.0',
  ]);
  await sleep(QUIET_MS);
  t.is((await node.events('HostChanged')).length, 2);
});

test('a flapping link makes few writes and no Event, and the last state arrives', async (t) => {
  const { node, host, start, report } = await setUp(t, SMALL, {
    config: { ...ON, interval: '100ms' },
  });
  await start();
  await report.until();
  for (let flap = 0; flap < 30; flap++) {
    host.write(link('ens0f0np0', { operstate: flap % 2 ? 'up\n' : 'down\n' }));
    await sleep(250);
  }
  host.write(link('ens0f0np0', { mtu: '1400\n' }));
  await report.until((stored) => stored.spec.facts.network.links.includes('1400'));
  t.true(report.writes() <= 7, `${report.writes()} writes`);
  t.deepEqual(await node.events('HostChanged'), []);
});

test('it comes back if deleted, follows a new Node, and waits while the Node is paused', async (t) => {
  const { cluster, node, host, start, report } = await setUp(t);
  await start();
  await report.until();
  host.write(LOSE_A_GPU);
  const { spec } = await report.until((stored) => stored.spec.history.length > 0);
  await cluster.api.delete(report.path);
  t.deepEqual((await report.until()).spec.history, spec.history);

  await node.delete();
  const { uid } = (await node.create()).metadata;
  await report.until(({ metadata }) => metadata.ownerReferences[0].uid === uid);

  await node.patchMetadata({ annotations: { 'hostcaps.dev/paused': 'true' } });
  await sleep(1000);
  const writes = report.writes();
  host.write(service('nginx'));
  await sleep(QUIET_MS);
  t.is(report.writes(), writes);
  await node.patchMetadata({ annotations: { 'hostcaps.dev/paused': null } });
  await report.until((stored) =>
    factsOfReport(stored).get('services').facts.running.includes('nginx'),
  );
});

test("another machine's Node gets no report", async (t) => {
  const { host, launch, report } = await setUp(t, SMALL, {
    status: { nodeInfo: { machineID: 'b'.repeat(32) } },
  });
  host.write({ 'etc/machine-id': `${'a'.repeat(32)}\n` });
  await logs(await launch(), "another machine's");
  await sleep(QUIET_MS);
  t.deepEqual(report.requests(), []);
});

test('turning it off, while running or not, and prune, each remove it', async (t) => {
  const { node, start, once, operate, report } = await setUp(t);
  const isGone = () => eventually(async () => !(await report.get()));
  await once({ config: QUICK });
  t.deepEqual(report.requests(), []);

  const file = temporaryFile(t, JSON.stringify(ON), 'config.yaml');
  const agent = await start({ config: undefined, args: ['--config', file] });
  await report.until();
  fs.writeFileSync(file, JSON.stringify(QUICK));
  await isGone();
  await agent.stop();

  await once();
  await report.until();
  await (await start({ config: QUICK }).then((off) => isGone().then(() => off))).stop();

  await once();
  t.regex(
    (await operate('prune', node.name, '--dry-run')).stdout,
    /and its report would be removed/,
  );
  t.truthy(await report.get());
  t.is((await operate('prune', node.name)).code, 0);
  t.is(await report.get(), undefined);
});

test('a report that could not be removed is not trusted', async (t) => {
  const { cluster, node, host, once, operate, report } = await setUp(t);
  await once();
  host.write(LOSE_A_GPU);
  await once();
  const { metadata, ...rest } = await report.get();
  await once({ config: QUICK });
  await cluster.api.post(REPORTS_PATH, {
    ...rest,
    metadata: { ...metadata, resourceVersion: undefined },
  });
  t.is((await operate('status', '--problems', node.name)).code, 0);
});

const REPORT_VERBS = ['list', 'watch', 'create', 'update'];
const rulesWith = (verbs) => [
  ...(verbs.length > 0 ? [{ apiGroups: ['hostcaps.dev'], resources: ['hostreports'], verbs }] : []),
  ...AGENT_RULES,
];

async function setUpWithOwnRights(t) {
  const identity = (cluster, name) =>
    serviceAccountKubeconfig(cluster, name, rulesWith(REPORT_VERBS));
  const parts = await setUp(t, SMALL, { identity });
  const { cluster, node, run } = parts;
  async function allow(verbs) {
    const role = `/apis/rbac.authorization.k8s.io/v1/clusterroles/${node.name}`;
    await cluster.api.merge(role, { rules: rulesWith(verbs) });
    const isRefused = async () =>
      /report +cannot [^\n]*update/.test((await run({ args: ['doctor'] })).stdout);
    await eventually(async () => (await isRefused()) !== verbs.includes('update'));
  }
  const isMarked = (mark) =>
    eventually(async () => (await node.status()).report === mark, { timeout: 90_000 });
  return { ...parts, allow, isMarked };
}

test('a report that the agent may not update is a problem, and no answer rests on it', async (t) => {
  const { node, host, start, operate, report, allow, isMarked } = await setUpWithOwnRights(t);
  await start();
  await report.until();
  await allow(['list', 'watch']);
  host.write(LOSE_A_GPU);
  await isMarked('stale');
  await node.hasLabel('gpu.hostcaps.dev/nvidia', '7');

  const status = await operate('status', '--problems', node.name);
  t.is(status.code, 1);
  t.regex(status.stdout, /stale-report/);
  for (const args of [
    ['query', 'gpu.devices.size() == 8'],
    ['plan', '-f', temporaryFile(t, '{}')],
    ['history'],
  ]) {
    const { stdout } = await operate(...args, node.name);
    t.regex(stdout, /not allowed to update its report/);
    t.notRegex(stdout, /7 -> 8|1 of 1|no change/);
  }

  await allow(REPORT_VERBS);
  await isMarked('on');
  t.is((await report.get()).spec.summary.gpus, 7);
});

test('a stale report is marked once, by --once or after a restart', async (t) => {
  const { node, once, start, allow, isMarked } = await setUpWithOwnRights(t);
  await once();
  await allow([]);
  await once();
  t.is((await node.status()).report, 'stale');
  const version = await node.version();
  await once();
  t.is(await node.version(), version);

  await allow(REPORT_VERBS);
  await once();
  t.is((await node.status()).report, 'on');
  await allow([]);
  await start();
  await isMarked('stale');
});

test("a host's control characters do not reach kubectl, and its facts stay exact", async (t) => {
  const { host, once, report } = await setUp(t);
  const product = 'a\u009b\u202e\u0007b';
  await once();
  host.write({ 'sys/class/dmi/id/product_name': `${product}\n` });
  await once();
  await once();
  const stored = await report.get();
  t.notRegex(JSON.stringify(stored), /[^ -~]/);
  t.is(stored.spec.summary.product, String.raw`Dell Inc. a\u009b\u202e\u0007b`);
  t.like(factsOfReport(stored).get('system').facts, { product });
  t.is(report.writes(), 2);
});

test('an edited summary is put back', async (t) => {
  const { cluster, once, report } = await setUp(t);
  await once();
  await cluster.api.merge(report.path, { spec: { summary: { gpus: 1, os: null } } });
  await once();
  await once();
  t.like((await report.get()).spec.summary, { gpus: 8, os: 'ubuntu 24.04' });
  t.is(report.writes(), 2);
});

test('status tells an agent whose pod has gone from one that it cannot see', async (t) => {
  const { cluster, node, start, once, operate } = await setUp(t, SMALL, { config: QUICK });
  const state = async () => {
    const { code, stdout, stderr } = await operate('status', '--problems', node.name);
    const [{ agent }] = JSON.parse((await operate('status', node.name, '-o', 'json')).stdout).nodes;
    return `${agent} ${code} ${/agent-[\w-]+|cannot tell/.exec(stdout + stderr) ?? ''}`.trim();
  };
  const pods = '/api/v1/namespaces/default/pods';
  await cluster.api.post('/api/v1/namespaces/default/serviceaccounts', {
    metadata: { name: 'default' },
  });
  await cluster.api.post(pods, {
    metadata: { name: 'agent', labels: { 'app.kubernetes.io/name': 'hostcaps' } },
    spec: { nodeName: node.name, containers: [{ name: 'a', image: 'a' }] },
  });
  await (await start({ env: { KUBERNETES_SERVICE_HOST: '127.0.0.1' } })).stop();
  t.is(await state(), 'ok 0');
  await cluster.api.merge(`${pods}/agent/status`, {
    status: { conditions: [{ type: 'Ready', status: 'False' }] },
  });
  t.is(await state(), 'not-ready 1 agent-not-ready');
  await cluster.api.delete(`${pods}/agent?gracePeriodSeconds=0`);
  t.is(await state(), 'gone 1 agent-gone');
  await once();
  t.is(await state(), 'unverified 0 cannot tell');
});
