// Each file of example values, from Helm to the Node, under the policy that it renders.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { chartTests } from '../helpers/chart-cluster.js';
import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { CHART_DIRECTORY, findObject, renderChart } from '../helpers/chart.js';
import { pciDevice } from '../helpers/hardware.js';
import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { FIRMWARE, startAws } from '../helpers/metadata-servers.js';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { runProgram } from '../helpers/program.js';
import { findTools, howToGet, KUBECTL } from '../helpers/tools.js';

const tools = findTools(KUBECTL);
const { test, setUp, cluster } = chartTests({ available: tools, advice: howToGet(KUBECTL) });

const EXAMPLES = path.join(CHART_DIRECTORY, 'examples');
const textOf = (name) => fs.readFileSync(path.join(EXAMPLES, name), 'utf8');

for (const name of fs.readdirSync(EXAMPLES))
  test(`${name} passes the schema, hostcaps validate and the API server`, async (t) => {
    const args = ['validate', path.join(EXAMPLES, name), '-o', 'json'];
    const { stdout } = await runProgram(t, { host: createHostTree(t), args });
    t.deepEqual(JSON.parse(stdout).files[0].problems, []);

    const home = temporaryDirectory(t);
    const manifest = path.join(home, 'manifest.yaml');
    fs.writeFileSync(manifest, renderChart(textOf(name), undefined, []));
    const apply = [
      'apply',
      '--server-side',
      '--dry-run=server',
      '--validate=strict',
      '-f',
      manifest,
    ];
    const env = { HOME: home, KUBECONFIG: cluster().adminKubeconfig };
    const result = await startProcess(t, tools.kubectl, apply, { env }).exited;
    t.like(result, { code: 0, stderr: '' });
    t.regex(result.stdout, /daemonset.apps\/hostcaps .*job.batch\/hostcaps-validate /s);
  });

/** Registers a Node, and runs the example's agent on it once, with the token of its pod. */
async function runExample(
  t,
  name,
  { files, labels, status, taints = [], metadata, skipped = {} }: any,
) {
  const values = textOf(name);
  const { node, kubeconfig } = await setUp(t, values);
  await node.create(labels, status);
  await node.setTaints(taints);
  const manifest = renderChart(values);
  const [{ env }] = findObject(manifest, 'DaemonSet').spec.template.spec.containers;
  const { code, stderr } = await runProgram(t, {
    host: createHostTree(t, files),
    metadata,
    config: findObject(manifest, 'ConfigMap').data['config.yaml'],
    args: ['--once', '--kubeconfig', kubeconfig],
    env: { HOSTCAPS_CLOUD: env.find((each) => each.name === 'HOSTCAPS_CLOUD').value },
  });
  t.is(code, 0, stderr);
  t.deepEqual(await node.skipped(), skipped);
  const { metadata: found, spec, status: after } = await node.get();
  return {
    labels: found.labels,
    taints: spec.taints ?? [],
    conditions: Object.fromEntries((after.conditions ?? []).map((c) => [c.type, c.status])),
  };
}

const gpus = (count, id = '2330') =>
  Object.assign(
    {},
    ...Array.from({ length: count }, (_, i) =>
      pciDevice(`0000:1${i}:00.0`, `0302 10de:${id}`, { config: Buffer.alloc(64) }),
    ),
  );
const NO_GPU = pciDevice('0000:00:00.0', '0600 8086:09a2');

test('a GPU fleet gets what the GPU Operator reads, and a server that lacks a GPU is flagged', async (t) => {
  const { api } = cluster();
  await installNfdCrds(cluster());
  const rule = {
    apiVersion: 'nfd.k8s-sigs.io/v1alpha1',
    kind: 'NodeFeatureRule',
    metadata: { name: 'vendor' },
    spec: { rules: [{ name: 'a', labels: { 'nvidia.com/from-rule': 'true' } }] },
  };
  await api.post(collectionOf(rule), rule);
  const run = (files, labels?) => runExample(t, 'gpu-fleet.yaml', { files, labels });
  const training = { 'example.com/pool': 'training' };
  const gpuTaint = { key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' };

  const fromFile = {
    'etc/kubernetes/node-feature-discovery/features.d/gfd': 'nvidia.com/gpu.count=8\n',
  };
  const whole = await run({ ...gpus(8), ...fromFile }, training);
  t.like(whole.labels, {
    'feature.node.kubernetes.io/pci-10de.present': 'true',
    'feature.node.kubernetes.io/kernel-version.full': '6.12.38_deb13-amd64',
    'feature.node.kubernetes.io/system-os_release.ID': 'ubuntu',
    'feature.node.kubernetes.io/system-os_release.VERSION_ID': '24.04',
    'nvidia.com/gpu.count': '8',
    'nvidia.com/from-rule': 'true',
    'example.com/large-gpus': 'true',
  });
  t.deepEqual([whole.taints, whole.conditions], [[gpuTaint], { AllGpusPresent: 'True' }]);

  const short = await run(gpus(7), training);
  t.deepEqual(short.conditions, { AllGpusPresent: 'False' });
  t.deepEqual(short.taints.map(({ key }) => key).toSorted(), [
    'example.com/gpu-missing',
    gpuTaint.key,
  ]);

  const fallen = { 'sys/devices/pci0000:00/0000:10:00.0/config': Buffer.alloc(64, 0xff) };
  t.deepEqual((await run({ ...gpus(8), ...fallen }, training)).taints, short.taints);

  const t4 = await run(gpus(1, '1eb8'));
  t.deepEqual(
    [t4.taints, t4.conditions, t4.labels['example.com/large-gpus']],
    [[gpuTaint], {}, undefined],
  );
  const plain = await run(NO_GPU);
  t.deepEqual([plain.taints, plain.labels['example.com/large-gpus']], [[], undefined]);
});

test("a Karpenter node opens only if it has what the docs' NodePool promises", async (t) => {
  const page = fs.readFileSync(path.join(PROJECT, 'docs/chart.md'), 'utf8');
  const pool = Array.from(page.matchAll(/```yaml\n(.*?)```/gs))
    .flatMap(([, yaml]) => loadAll(yaml))
    .find(({ kind }) => kind === 'NodePool');
  const { metadata: promised, spec } = pool.spec.template;
  const metadata = await startAws(t);
  const run = (files, labels, skipped?) =>
    runExample(t, 'eks-karpenter.yaml', {
      files: { ...FIRMWARE.aws, ...files },
      labels,
      taints: spec.startupTaints,
      metadata,
      skipped,
    });
  const scratch = { ...promised.labels, 'karpenter.sh/nodepool': pool.metadata.name };
  const disk = (model) => ({
    'sys/block/nvme0n1/size': '2048\n',
    'sys/block/nvme0n1/queue/rotational': '0\n',
    'sys/block/nvme0n1/device/model': `${model}\n`,
    'sys/block/nvme0n1/device/transport': 'pcie\n',
  });
  const [local, ebs] = ['Amazon EC2 NVMe Instance Storage', 'Amazon Elastic Block Store'].map(disk);

  const ready = await run(local, scratch);
  t.deepEqual([ready.taints, ready.conditions], [[], { HostCapabilitiesReady: 'True' }]);
  t.like(ready.labels, { ...scratch, 'hostcaps.dev/cloud.capacity-type': 'spot' });
  t.deepEqual((await run(ebs, { 'karpenter.sh/nodepool': 'default' })).taints, []);

  const oldKernel = await run({ ...ebs, 'proc/sys/kernel/osrelease': '5.10.0\n' }, {});
  t.deepEqual(oldKernel.taints, spec.startupTaints);
  const noDisk = await run(ebs, scratch, { 'hostcaps.dev/storage.nvme': 'unconfirmed' });
  t.deepEqual(
    [noDisk.taints, noDisk.conditions],
    [spec.startupTaints, { HostCapabilitiesReady: 'False' }],
  );
});

test('k3s nodes are labelled from the default mounts and the Node alone', async (t) => {
  const memory = (gib) => ({
    'proc/meminfo': `MemTotal: ${gib * 1_000_000} kB\nSwapTotal: 0 kB\n`,
  });
  const run = (files, ...handlers) =>
    runExample(t, 'k3s.yaml', {
      // Docker's containerd is there too, and is not the kubelet's.
      files: {
        'etc/containerd/config.toml': containerdConfig('runc'),
        'usr/bin/env': '',
        ...files,
      },
      labels: { 'node.kubernetes.io/instance-type': 'k3s' },
      status: {
        nodeInfo: { containerRuntimeVersion: 'containerd://2.0.5-k3s1' },
        runtimeHandlers: handlers.map((name) => ({ name })),
      },
    });
  const own = ({ labels }) =>
    Object.keys(labels).filter((key) => /^example|^runtime|handler/.test(key));

  const files = { ...gpus(1), ...memory(64), ...FIRMWARE.aws, 'usr/sbin/iscsiadm': '' };
  const server = await run(files, 'runc', 'nvidia');
  t.deepEqual(own(server), [
    'example.com/iscsi',
    'example.com/nvidia-runtime',
    'runtime.hostcaps.dev/nvidia',
    'runtime.hostcaps.dev/runc',
  ]);
  t.deepEqual(server.taints, []);
  const board = await run({ ...NO_GPU, ...memory(2) }, 'runc');
  t.deepEqual(own(board), ['runtime.hostcaps.dev/runc']);
  t.deepEqual(board.taints, [{ key: 'example.com/small', effect: 'PreferNoSchedule' }]);
});
