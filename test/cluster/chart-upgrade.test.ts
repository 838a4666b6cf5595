// `helm upgrade` from the chart of release 0.1.0, which is kept as it was in chart.tar.gz.
import path from 'node:path';
import { load } from 'js-yaml';
import { chartTests } from '../helpers/chart-cluster.js';
import { CHART_DIRECTORY, findObject } from '../helpers/chart.js';
import { createHostTree } from '../helpers/host-tree.js';
import { oldHost, readOld } from '../helpers/old-release.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { startAws } from '../helpers/metadata-servers.js';
import { runProgram } from '../helpers/program.js';
import { SYSTEM } from '../helpers/rights.js';
import { eventually } from '../helpers/wait.js';

const { test, helm, placePod, cluster } = chartTests();

const OLD_CHART = path.join(PROJECT, 'test/fixtures/release-0.1.0/chart.tar.gz');
const DAEMON_SET = '/apis/apps/v1/namespaces/kube-system/daemonsets/hostcaps';
const REPORTS = '/apis/hostcaps.dev/v1alpha1/hostreports';

const valuesFile = (t, values) => ['--values', temporaryFile(t, JSON.stringify(values))];
const containerNow = async () =>
  (await cluster().api.get(DAEMON_SET)).spec.template.spec.containers[0];

async function installOld(t, values, ...flags) {
  await helm.run(t, 'uninstall', 'hostcaps', '--ignore-not-found');
  await eventually(() =>
    cluster()
      .api.get(REPORTS)
      .then(() => false, Boolean),
  );
  await helm.run(t, 'install', 'hostcaps', OLD_CHART, ...valuesFile(t, values), ...flags);
}

const upgrade = (t, ...flags) =>
  helm.run(t, 'upgrade', 'hostcaps', CHART_DIRECTORY, '--no-hooks', ...flags);

// Helm 3 applied on the client, and Helm 4 keeps to the way of the first install.
for (const [install, flags] of [
  ['--server-side=true', []],
  ['--server-side=false', ['--reuse-values']],
  ['--server-side=false', ['--server-side=true']],
] as const)
  test(`an install with ${install} upgrades with [${flags.join(' ')}], and rolls back`, async (t) => {
    const { api } = cluster();
    const config = load(readOld('config.yaml'));
    const admissionPolicy = { extraKeys: ['example.com/row'] };
    await installOld(t, { config, admissionPolicy, logLevel: 'debug' }, install);
    const before = await containerNow();

    const notes = await upgrade(t, ...flags);
    const manifest = await helm.run(t, 'get', 'manifest', 'hostcaps');
    const container = await containerNow();
    t.like(container, { image: 'localhost/hostcaps:0.2.0', args: undefined });
    // That flag keeps the old chart's defaults too.
    const hasOldLimit = flags[0] === '--reuse-values';
    t.is(container.resources.limits.memory === '128Mi', hasOldLimit);
    t.is(notes.includes('--reset-then-reuse-values'), hasOldLimit);
    t.is(container.env.find(({ name }) => name === 'HOSTCAPS_LOG_LEVEL').value, 'debug');
    const policy = findObject(manifest, 'ValidatingAdmissionPolicy');
    const live = await api.get(
      '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/hostcaps',
    );
    t.deepEqual(
      [live.spec.variables, live.spec.validations],
      [policy.spec.variables, policy.spec.validations],
    );
    const text = (await api.get(`${SYSTEM}/configmaps/hostcaps`)).data['config.yaml'];
    t.deepEqual(load(text), { ...config, report: true });

    const { node, pod, kubeconfig } = await placePod(t);
    await node.create({}, { capacity: { 'ephemeral-storage': '100Gi' } });
    await node.setTaints([{ key: 'hostcaps.dev/not-ready', effect: 'NoSchedule' }]);
    await eventually(() => pod.get(REPORTS));
    const { code, stderr } = await runProgram(t, {
      host: createHostTree(t, oldHost(), {}),
      metadata: await startAws(t),
      config: text,
      args: ['--once', '--kubeconfig', kubeconfig],
    });
    t.is(code, 0, stderr);
    t.false(Object.values(await node.skipped()).includes('refused'));
    t.is(await node.taints(), undefined);
    t.is((await api.get(`${REPORTS}/${node.name}`)).spec.formatVersion, 1);

    await helm.run(t, 'rollback', 'hostcaps', '1');
    t.deepEqual(await containerNow(), before);
  });

test('an upgrade that would keep the old image fails, and changes nothing', async (t) => {
  await installOld(t, { image: { tag: '0.1.0' } });
  const before = await cluster().api.get(DAEMON_SET);
  await t.throwsAsync(upgrade(t), { message: /cannot run the image of release 0.1.0/ });
  t.deepEqual(await cluster().api.get(DAEMON_SET), before);
  await upgrade(t, '--reuse-values', '--set', 'image.tag=');
  t.is((await containerNow()).image, 'localhost/hostcaps:0.2.0');
});
