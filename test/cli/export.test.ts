import test from 'ava';
import { load } from 'js-yaml';
import { HOSTS } from '../fixtures/hosts.js';
import { cpuFiles, X86_FLAGS, x86Block } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { FIRMWARE, startAws } from '../helpers/metadata-servers.js';
import { readOld } from '../helpers/old-release.js';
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

const EC2 = { ...FIRMWARE.aws, 'sys/class/dmi/id/product_name': 'm6i.large\n' };
const PLACED = /us-west-2|usw2|m6i|spot/;
const pinsIn = ({ omitted }) =>
  Object.fromEntries(
    omitted.flatMap(({ key, reason }) => {
      const [, what] = /pin the pool to one ([a-z ]+);/.exec(reason) ?? [];
      return what ? [[key, what]] : [];
    }),
  );

for (const target of ['kubelet', 'karpenter', 'cluster-autoscaler']) {
  test(`${target} gets no zone, region, instance type or capacity type, under any key`, async (t) => {
    const config = {
      labels: { 'topology.ebs.csi.aws.com/zone': 'b', 'example.com/security-zone': 'dmz' },
      rules: [{ name: 'copy', labelsFrom: '{"example.com/az": cloud.zoneId}' }],
    };
    const options = { host: createHostTree(t, EC2), metadata: await startAws(t), config };
    const result = JSON.parse((await exporting(t, [target, '-o', 'json'], options)).stdout);
    t.deepEqual(pinsIn(result), {
      'example.com/az': 'zone',
      'hostcaps.dev/cloud.capacity-type': 'capacity type',
      'hostcaps.dev/cloud.instance-type': 'instance type',
      'hostcaps.dev/system.product': 'instance type',
      'node.kubernetes.io/instance-type': 'instance type',
      'topology.ebs.csi.aws.com/zone': 'zone',
      'topology.kubernetes.io/region': 'region',
      'topology.kubernetes.io/zone': 'zone',
    });
    t.notRegex(JSON.stringify(result.labels), PLACED);
    t.like(result.labels, {
      'hostcaps.dev/cloud.provider': 'aws',
      'example.com/security-zone': 'dmz',
    });
  });
}

test('--keys keeps a pinning label by its whole key, and not by a prefix', async (t) => {
  const options = { host: createHostTree(t, EC2), metadata: await startAws(t) };
  const keys = 'hostcaps.dev/cloud.,topology.kubernetes.io/zone';
  const { stdout, stderr } = await exporting(t, ['kubelet', '--keys', keys], options);
  t.is(
    stdout,
    '--node-labels=hostcaps.dev/cloud.provider=aws,topology.kubernetes.io/zone=us-west-2-lax-1a\n',
  );
  t.regex(stderr, /left out hostcaps.dev\/cloud.instance-type: it would pin/);
});

test("EC2's product name pins nothing while the metadata service is down", async (t) => {
  const { stdout } = await exporting(t, ['kubelet'], { host: createHostTree(t, EC2) });
  t.regex(stdout, /system.vendor=Amazon_EC2/);
  t.notRegex(stdout, PLACED);
});

test("the old release's snapshot pins nothing", async (t) => {
  const { stdout, stderr } = await exporting(t, [
    'kubelet',
    temporaryFile(t, readOld('snapshot.json')),
  ]);
  t.notRegex(stdout, PLACED);
  t.regex(stderr, /left out hostcaps.dev\/cloud.zone-id: it would pin the pool to one zone/);
});

test('karpenter gets at most 80 labels, those named first, and a warning', async (t) => {
  const labels = Object.fromEntries(
    Array.from({ length: 110 }, (_, n) => [`example.com/l${n}`, 'x']),
  );
  const args = ['karpenter', '--keys', 'example.com/,hostcaps.dev/os.id'];
  const { stdout, stderr } = await exporting(t, args, { config: { labels } });
  const keys = Object.keys(load(stdout).spec.template.metadata.labels);
  t.deepEqual([keys.length, keys.at(-1)], [80, 'hostcaps.dev/os.id']);
  t.is(stderr.match(/the target takes 80 labels/g).length, 31);
  t.regex(stderr, /warning: Karpenter replaces a NodePool's nodes when its template changes/);
  t.notRegex((await exporting(t, ['kubelet'])).stderr, /Karpenter/);
});

test('taints are exported in the form of each target, and conditions are named as left out', async (t) => {
  const taints = [
    { key: 'example.com/gpu', value: 'true', effect: 'NoSchedule' },
    { key: 'example.com/gpu', effect: 'NoExecute' },
  ];
  const config = { rules: [{ name: 'r', taints, conditions: [{ type: 'example.com/Sound' }] }] };
  const form = (...args) =>
    exporting(t, [...args, '--keys', 'example.com/,hostcaps.dev/arch'], { config });
  const listed = 'example.com/gpu:NoExecute,example.com/gpu=true:NoSchedule';

  const kubelet = await form('kubelet');
  t.is(kubelet.stdout, `--node-labels=hostcaps.dev/arch=amd64\n--register-with-taints=${listed}\n`);
  t.regex(kubelet.stderr, /left out condition:example.com\/Sound: no template/);
  t.regex(kubelet.stderr, /never lifts it/);
  t.deepEqual(
    load((await form('karpenter')).stdout).spec.template.spec.taints,
    taints.toReversed(),
  );
  const aws = await form('cluster-autoscaler');
  t.regex(
    aws.stdout,
    /\nk8s.io\/cluster-autoscaler\/node-template\/taint\/example.com\/gpu=:NoExecute\n$/,
  );
  t.regex(aws.stderr, /left out taint:example.com\/gpu:NoSchedule: a tag holds one effect/);
  t.regex(
    (await form('cluster-autoscaler', '--provider', 'azure')).stdout,
    /_taint_example.com_gpu=:NoExecute\n$/,
  );
  t.like(
    load((await form('cluster-autoscaler', '--provider', 'cluster-api')).stdout).metadata
      .annotations,
    {
      'capacity.cluster-autoscaler.kubernetes.io/taints': listed,
    },
  );

  const snapshots = [];
  for (const some of [taints, taints.slice(0, 1)]) {
    const printed = await printJson(t, {
      host: createHostTree(t),
      config: { rules: [{ name: 'r', taints: some }] },
    });
    snapshots.push(temporaryFile(t, JSON.stringify(printed), `with-${some.length}`));
  }
  const shared = await exporting(t, ['kubelet', ...snapshots]);
  t.regex(shared.stdout, /--register-with-taints=example.com\/gpu=true:NoSchedule\n$/);
  t.regex(shared.stderr, /left out taint:example.com\/gpu:NoExecute: it differs/);
});
