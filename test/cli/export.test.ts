import test from 'ava';
import { load } from 'js-yaml';
import { HOSTS } from '../fixtures/hosts.js';
import { cpuFiles, X86_FLAGS, x86Block } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const exporting = (t, args, options = {}) =>
  runProgram(t, {
    host: createHostTree(t, HOSTS['gpu-server']),
    ...options,
    args: ['export', ...args],
  });

test('two hosts that differ in AVX-512 export what they share, and say why', async (t) => {
  const snapshots = [];
  for (const level of ['V3', 'V4']) {
    const host = createHostTree(t, cpuFiles({ block: x86Block({ flags: X86_FLAGS[level] }) }));
    snapshots.push(temporaryFile(t, JSON.stringify(await printJson(t, { host })), level));
  }
  const { stdout, stderr } = await exporting(t, ['karpenter', ...snapshots]);
  t.like(load(stdout).spec.template.metadata.labels, {
    'cpu.hostcaps.dev/avx2': 'true',
    'cpu.hostcaps.dev/avx512f': undefined,
    'gpu.hostcaps.dev/nvidia': undefined,
  });
  t.regex(
    stderr,
    /left out cpu.hostcaps.dev\/avx512f: it differs: \(missing\) on \S+V3; true on \S+V4/,
  );
});

test('each target gets its own form', async (t) => {
  const form = async (...args) =>
    (await exporting(t, [...args, '--keys', 'pci.hostcaps.dev/0302, hostcaps.dev/arch'])).stdout;
  t.is(
    await form('kubelet'),
    '--node-labels=hostcaps.dev/arch=amd64,pci.hostcaps.dev/0302_10de=2\n',
  );
  t.regex(
    await form('cluster-autoscaler'),
    /^k8s.io\/cluster-autoscaler\/node-template\/label\/hostcaps.dev\/arch=amd64\n/,
  );
  t.regex(
    await form('cluster-autoscaler', '--provider', 'azure'),
    /\nk8s.io_cluster-autoscaler_node-template_label_pci.hostcaps.dev_0302~210de=2\n$/,
  );
  t.deepEqual(
    Object.values(
      load(await form('cluster-autoscaler', '--provider', 'cluster-api')).metadata.annotations,
    ),
    ['hostcaps.dev/arch=amd64,pci.hostcaps.dev/0302_10de=2'],
  );
});

test('what a target would refuse is left out and reported', async (t) => {
  const keys = ['node-role.kubernetes.io/gpu', 'karpenter.sh/x', `${'a'.repeat(90)}/b`];
  const config = {
    labels: Object.fromEntries(keys.map((key) => [key, 'x'])),
    allowRestricted: keys,
  };
  const result = async (target) =>
    JSON.parse((await exporting(t, [target, '-o', 'json'], { config })).stdout);
  t.deepEqual(
    (await result('kubelet')).omitted.map(({ key }) => key),
    [keys[0]],
  );
  t.deepEqual(
    (await result('karpenter')).omitted.map(({ key }) => key),
    [keys[1], keys[0]],
  );
  const { labels, omitted } = await result('cluster-autoscaler');
  t.like(omitted[0], { key: keys[2] });
  t.is(Object.keys(labels).length, 40);
  t.like(labels, {
    'gpu.hostcaps.dev/nvidia': '2',
    'runtime.hostcaps.dev/nvidia': 'true',
    'cpu.hostcaps.dev/avx512f': 'true',
  });
});
