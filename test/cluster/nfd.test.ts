import { clusterTests, QUICK } from '../helpers/cluster-tests.js';
import { pciDevice } from '../helpers/hardware.js';
import { NfdMaster } from '../helpers/nfd-master.js';
import { eventually, sleep } from '../helpers/wait.js';
import { createPod, createWorkload } from '../helpers/workloads.js';

const { test, setUp } = clusterTests();

const TRACKING = 'nfd.node.kubernetes.io/feature-labels';
const full = (name) => (name.includes('/') ? name : `feature.node.kubernetes.io/${name}`);
const MATCHING = {
  'pci-10de.present': 'true',
  'kernel-version.major': '6',
  'nvidia.com/gpu.count': '1',
};
const NFD_LABELS = { ...MATCHING, 'system-os_release.ID': 'stale', 'cpu-cpuid.PSFD': 'true' };
const files = {
  ...pciDevice('0000:01:00.0', '0302 10de:2330'),
  'etc/kubernetes/node-feature-discovery/features.d/gfd': 'nvidia.com/gpu.count=1',
};
const config = { ...QUICK, nfd: { labels: true } };

function writeAsNfd(node, wanted) {
  const labels = Object.entries(wanted).map(([name, value]) => [full(name), value]);
  return new NfdMaster(node).write({ labels: Object.fromEntries(labels) });
}

test('a whole migration never drops an adopted label', async (t) => {
  const { cluster, node, host, once, start, operate } = await setUp(t, { files, config });
  const select = ['--node-name', node.name];
  const master = await createWorkload(
    t,
    cluster,
    'deployments',
    'discovery',
    {},
    { command: ['nfd-master'] },
  );
  await createWorkload(t, cluster, 'daemonsets', 'needs-psfd', {
    nodeSelector: { [full('cpu-cpuid.PSFD')]: 'true' },
  });
  await writeAsNfd(node, NFD_LABELS);
  const { versions } = await node.watch(t);
  t.regex((await operate('nfd', 'diff', ...select)).stderr, /no agent with nfd.labels/);

  await once();
  await start();
  await writeAsNfd(node, NFD_LABELS);
  await sleep(500);
  t.deepEqual(
    [node.writes(), (await node.labels())[full('system-os_release.ID')]],
    [1, 'stale'],
    'it never fights',
  );

  const diff = await operate('nfd', 'diff', ...select);
  t.is(diff.code, 1);
  t.regex(
    diff.stdout,
    /\(total\) +3 +1 +1\n[^]*os_release.ID +differs .* says ubuntu[^]*PSFD +not supplied[^]*DaemonSet +default\/needs-psfd/,
  );

  const namesFrom = async (...words) =>
    (await operate('nfd', ...words, ...select, '-o', 'name')).stdout;
  t.is(await namesFrom('diff'), `node/${node.name}\n`);
  t.is(await namesFrom('adopt', '--dry-run'), `node/${node.name}\n`);

  const version = await node.version();
  t.regex(
    (await operate('nfd', 'adopt', ...select)).stderr,
    /master would take the labels back: Deployment default\/discovery/,
  );
  await cluster.api.merge(master.path, { spec: { replicas: 0 } });
  const lingering = await createPod(t, cluster, {
    name: 'release-node-feature-discovery-master-abc',
  });
  t.is((await operate('nfd', 'adopt', ...select)).code, 1);
  await lingering.remove();
  t.regex(
    (await operate('nfd', 'adopt', '--dry-run', ...select)).stdout,
    /3 labels would be adopted/,
  );
  t.is(await node.version(), version);

  t.like(await operate('nfd', 'adopt', ...select), { code: 0, stderr: '' });
  t.is((await node.get()).metadata.annotations[TRACKING], 'cpu-cpuid.PSFD,system-os_release.ID');
  t.regex((await operate('nfd', 'adopt', ...select)).stdout, /0 labels adopted/);
  t.is(await namesFrom('adopt'), '');

  // Helm's uninstall prunes.
  await writeAsNfd(node, {});
  await node.hasLabel(full('system-os_release.ID'), 'ubuntu');
  t.is((await operate('nfd', 'diff', ...select)).code, 0);
  t.is(await namesFrom('diff'), '');
  await eventually(
    () => versions.at(-1).metadata.labels[full('system-os_release.ID')] === 'ubuntu',
  );
  for (const { metadata } of versions)
    for (const [name, value] of Object.entries(MATCHING)) t.is(metadata.labels[full(name)], value);

  // They are ours now, to change and to remove.
  host.write({
    'sys/bus/pci': null,
    'etc/kubernetes/node-feature-discovery/features.d/gfd': 'nvidia.com/gpu.count=0',
  });
  await node.hasLabel(full('pci-10de.present'), undefined);
  await node.hasLabel('nvidia.com/gpu.count', '0');
});

test("a label that we wrote first is NFD's once it lists it; the rest are held, or go with the mode", async (t) => {
  const { node, host, once } = await setUp(t, { files, config });
  await once();
  await writeAsNfd(node, { 'kernel-version.major': '6' });
  const labels = await node.labels();
  host.write({ 'sys/bus/pci/devices/0000:01:00.0/class': null });
  await once();
  t.deepEqual(await node.labels(), labels);

  await once({ config: {} });
  t.deepEqual(
    Object.keys(await node.labels()).filter((key) => /^(feature|nvidia)/.test(key)),
    [full('kernel-version.major')],
  );
});
