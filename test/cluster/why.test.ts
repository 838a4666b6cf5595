import fs from 'node:fs';
import { dump } from 'js-yaml';
import { loadSnapshot } from '../../src/cli/inputs/snapshot.js';
import { buildReport } from '../../src/report/build.js';
import { REPORTS_PATH } from '../../src/report/format.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { pciDevice } from '../helpers/hardware.js';
import { containerdConfig } from '../helpers/host-tree.js';
import { serviceAccountKubeconfig } from '../helpers/identities.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { createPod, createRuntimeClass, createWorkload } from '../helpers/workloads.js';

const { test, setUp } = clusterTests();

const GPU = 'nvidia.com/gpu';
const gpus = (count) =>
  Object.assign(
    pciDevice('0000:00:00.0', '0600 8086:09a2'),
    ...Array.from({ length: count }, (_, n) => pciDevice(`0000:1${n}:00.0`, '0302 10de:2330')),
  );
const asking = (count) => ({ resources: { limits: { [GPU]: count } } });
const offering = (count) => ({ capacity: { [GPU]: count } });
const podOf = (name, spec = {}, container = {}) => ({
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [{ name: 'main', ...container }], ...spec },
});

async function writeReport(t, { cluster, node, host }) {
  const { facts } = loadSnapshot(temporaryFile(t, JSON.stringify(await printJson(t, { host }))));
  const { metadata } = await node.get();
  await cluster.api.post(REPORTS_PATH, buildReport({ node: metadata, facts, time: Date.now() }));
}

/** A ready Node in the pool, labelled by its agent unless that is turned off. */
async function join(
  t,
  pool,
  { agent = true, report = false, labels, taints = null, ...options }: any = {},
) {
  const context = await setUp(t, { ...options, labels: { pool, ...labels } });
  await context.node.setTaints(taints);
  if (agent) await context.once();
  if (report) await writeReport(t, context);
  const why = (...args) => context.operate('why', '-l', `pool=${pool}`, ...args);
  const whyOf = (objects, ...args) =>
    why(
      '-f',
      temporaryFile(
        t,
        [objects]
          .flat()
          .map((each) => dump(each))
          .join('---\n'),
      ),
      ...args,
    );
  return { ...context, name: context.node.name, why, whyOf };
}

/** What is said of each Node, in order: its lacks with their reasons, or else its caveat. */
function verdicts({ stdout, stderr }, nodes) {
  if (!stdout) throw new Error(stderr);
  const [{ groups }] = JSON.parse(stdout).workloads;
  return nodes.map(({ name }) => {
    const { lacks, caveat = 'fits' } = groups.find((group) => group.nodes.includes(name));
    return lacks.map((each) => `${each.needs}: ${each.why}`).join('; ') || caveat;
  });
}

test('it groups the Nodes by what they lack, and says why', async (t) => {
  const withGpus = (count, more = {}) =>
    join(t, 'train', { files: gpus(count), status: offering(count), ...more });
  const nodes = [];
  for (const count of [8, 8, 8, 7]) nodes.push(await withGpus(count));
  for (const _ of [1, 2]) nodes.push(await join(t, 'train', { files: gpus(0) }));
  nodes.push(await withGpus(8, { agent: false }));
  const [{ cluster, why }, busy, cordoned] = nodes;
  await cluster.api.merge(cordoned.node.path, { spec: { unschedulable: true } });
  await createPod(t, cluster, { name: 'notebook' }, { nodeName: busy.name }, asking(2));
  const { resources } = asking(8);
  const container = { resources: { ...resources, requests: { cpu: 32, memory: '200Gi' } } };
  const nodeSelector = { 'gpu.hostcaps.dev/nvidia-h100': '8' };
  await createWorkload(t, cluster, 'deployments', 'trainer', { nodeSelector }, container);

  const { code, stdout } = await why('deploy/trainer');
  t.is(code, 0);
  t.is(
    stdout,
    `Deployment default/trainer could run on 1 of 7 Nodes.

NODES   NAMES           LACKS                            WHY
1       node-0          nothing
1       node-1          8 nvidia.com/gpu                 other pods use 2 of its 8
1       node-2          room for new pods                it is cordoned
1       node-6          gpu.hostcaps.dev/nvidia-h100=8   unknown: no agent has reported on this Node
2       node-4,node-5   gpu.hostcaps.dev/nvidia-h100=8   it has no GPU
                        8 nvidia.com/gpu                 it has no GPU
1       node-3          gpu.hostcaps.dev/nvidia-h100=8   it has 7 GPUs (nvidia-h100)
                        8 nvidia.com/gpu                 it offers 7

Not judged: CPU, memory, volumes, host ports, pod affinity, topology spread, quotas and the like.
Of those, it has CPU requests and memory requests.
`,
  );
  for (const spelling of [['Deployment.apps/trainer'], ['deployments', 'trainer', '-n', 'default']])
    t.like(await why(...spelling, '-o', 'name'), { code: 0, stdout: `node/${nodes[0].name}\n` });
});

test("a source of NFD mode that cannot tell is blamed only for that source's keys", async (t) => {
  // The host has no kernel config, as Ubuntu has none under the chart's default mounts.
  const rules = [{ name: 'big', when: 'os.id == "debian"', labels: { 'example.com/big': 'yes' } }];
  const config = { nfd: { labels: true }, rules };
  const nodes = [
    await join(t, 'nfd-mode', { config }),
    await join(t, 'nfd-mode', { config, files: { 'etc/os-release': 'ID=debian' } }),
  ];
  const ask = async (key) =>
    verdicts(
      await nodes[0].whyOf(podOf('a', { nodeSelector: { [key]: 'yes' } }), '-o', 'json'),
      nodes,
    )[0];
  t.regex(await ask('example.com/big'), /: rule:big does not give it here$/);
  t.notRegex(await ask('feature.node.kubernetes.io/cpu-cpuid.AMXTILE'), /unknown/);
  t.regex(
    await ask('feature.node.kubernetes.io/kernel-config.PREEMPT'),
    /: unknown: the source nfd:kconfig is unavailable$/,
  );
});

test('it says why a key of ours is missing, and unknown where nothing can tell', async (t) => {
  const rules = [{ name: 'big', when: 'os.id == "debian"', labels: { 'example.com/big': 'yes' } }];
  const nodes = [
    await join(t, 'keys', {
      config: { rules },
      files: { 'etc/os-release': 'ID=debian\nVERSION_ID=13' },
    }),
    await join(t, 'keys', { config: { rules } }),
    await join(t, 'keys', { config: { rules }, files: { 'etc/os-release': '' } }),
    await join(t, 'keys', { config: { probes: { disable: ['os'] } } }),
    await join(t, 'keys', { agent: false }),
    await join(t, 'keys', { agent: false, labels: { 'kubernetes.io/os': 'windows' } }),
  ];
  const ask = async (nodeSelector) =>
    verdicts(await nodes[0].whyOf(podOf('a', { nodeSelector }), '-o', 'json'), nodes).map((text) =>
      text.replace(/^\S+=\S+: /, ''),
    );
  const silent = ['unknown: no agent has reported on this Node', 'no agent can run on this Node'];
  t.deepEqual(await ask({ 'hostcaps.dev/os.id': 'debian' }), [
    'fits',
    'its value is ubuntu',
    'unknown: the source os has failed',
    'the source os is disabled',
    ...silent,
  ]);
  t.deepEqual(await ask({ 'example.com/big': 'yes' }), [
    'fits',
    'rule:big does not give it here',
    'unknown: the source rule:big is unavailable',
    'rule:big does not give it here',
    ...silent,
  ]);
  // Someone else's label is no business of the agent's.
  await nodes[0].node.label({ team: 'a' });
  t.deepEqual(new Set(await ask({ team: 'a' })), new Set(['fits', 'it has no such label']));

  const slip = await nodes[0].whyOf(
    podOf('a', { nodeSelector: { 'hostcaps.dev/os-id': 'debian' } }),
  );
  t.is(slip.code, 1);
  t.regex(slip.stdout, /could run on none of 6 Nodes[^]*Did you mean hostcaps.dev\/os.id\?/);
});

test("a Node's report adds what its labels cannot tell", async (t) => {
  await installReportCrd((await setUp(t, { registered: false })).cluster);
  const files = { ...gpus(2), ...pciDevice('0000:20:00.0', '0302 10de:20b2') };
  const nodes = [
    await join(t, 'reports', { files, report: true }),
    await join(t, 'reports', { files }),
  ];
  const ask = async (nodeSelector) =>
    verdicts(await nodes[0].whyOf(podOf('a', { nodeSelector }), '-o', 'json'), nodes);
  t.deepEqual(await ask({ 'hostcaps.dev/gpu.model': 'h100' }), [
    'hostcaps.dev/gpu.model=h100: it has 1 GPU (nvidia-a100) and 2 GPUs (nvidia-h100)',
    'hostcaps.dev/gpu.model=h100: the source gpu did not give it',
  ]);
  t.regex((await ask({ 'cpu.hostcaps.dev/sse2': 'true' }))[0], /the CPU has this flag, but/);
  t.regex((await ask({ 'cpu.hostcaps.dev/sve': 'true' }))[0], /the host does not have it/);
  await nodes[0].node.label({ 'hostcaps.dev/os.id': null });
  t.regex((await ask({ 'hostcaps.dev/os.id': 'ubuntu' }))[0], /its report gives ubuntu, but/);
});

test("it judges a RuntimeClass: that it exists, its handler, and admission's part", async (t) => {
  const files = (...names) => ({ 'etc/containerd/config.toml': containerdConfig(...names) });
  const nodes = [
    await join(t, 'class', { files: files('runc', 'runsc') }),
    await join(t, 'class', { files: files('runc') }),
    await join(t, 'class', { agent: false, status: { runtimeHandlers: [{ name: 'runc' }] } }),
    await join(t, 'class', { agent: false }),
  ];
  const [{ cluster, whyOf }] = nodes;
  const pod = podOf('a', { runtimeClassName: 'gvisor' });
  t.like(await whyOf(pod), {
    code: 1,
    stdout: 'Pod default/a could run on no Node: there is no RuntimeClass gvisor.\n',
  });

  await createRuntimeClass(t, cluster, 'gvisor', { handler: 'runsc' });
  t.deepEqual(verdicts(await whyOf(pod, '-o', 'json'), nodes), [
    'fits',
    'the handler runsc: the source runtime did not give it',
    'the handler runsc: its kubelet does not list it',
    'unknown whether it has the handler runsc',
  ]);
  t.like(await whyOf(pod, '-o', 'name'), {
    stdout: [0, 3]
      .map((n) => `node/${nodes[n].name}\n`)
      .toSorted()
      .join(''),
    stderr: `note: a on ${nodes[3].name}: unknown whether it has the handler runsc\n`,
  });

  const scheduling = { nodeSelector: { 'runtime.hostcaps.dev/runsc': 'true' } };
  const inFile = {
    kind: 'RuntimeClass',
    metadata: { name: 'gvisor' },
    handler: 'runsc',
    scheduling,
  };
  t.like(await whyOf([pod, inFile], '-o', 'name'), { stdout: `node/${nodes[0].name}\n` });
});

test('a pod that the scheduler placed could run elsewhere, and one that names its Node could not', async (t) => {
  const taints = [{ key: 'dedicated', effect: 'NoSchedule' }];
  const nodes = [];
  for (const more of [{}, {}, { taints }])
    nodes.push(await join(t, 'live', { agent: false, status: offering(1), ...more }));
  const [{ cluster, why, name }, , tainted] = nodes;
  const { path } = await createPod(t, cluster, { name: 'placed' }, {}, asking(1));
  await cluster.api.post(`${path}/binding`, { metadata: { name: 'placed' }, target: { name } });
  t.deepEqual(verdicts(await why('placed', '-o', 'json'), nodes), [
    'fits',
    'fits',
    'a toleration of dedicated:NoSchedule: it has that taint',
  ]);
  t.regex((await why('pod/placed')).stdout, new RegExp(`It is on ${name} now`));

  await createPod(t, cluster, { name: 'pinned' }, { nodeName: tainted.name });
  t.like(await why('pinned', '-o', 'name'), { code: 0, stdout: `node/${tainted.name}\n` });
  t.like(await why('pinned', '-n', 'kube-system'), {
    code: 1,
    stderr: 'error: there is no Pod pinned in the namespace kube-system\n',
  });
});

test("a workload's own pods do not count against it, and others' count where they can be listed", async (t) => {
  const only = await join(t, 'own', { agent: false, status: offering(2) });
  const { cluster, why, whyOf, name, host } = only;
  await createWorkload(t, cluster, 'deployments', 'serve', {}, asking(2));
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'serve-5d4', uid: '1' };
  const metadata = { name: 'serve-5d4-x', labels: { 'pod-template-hash': '5d4' } };
  await createPod(
    t,
    cluster,
    { ...metadata, ownerReferences: [owner] },
    { nodeName: name },
    asking(2),
  );
  t.deepEqual(verdicts(await why('deploy/serve', '-o', 'json'), [only]), [
    'its pods there leave no room for one more',
  ]);
  const other = podOf('other', {}, asking(1));
  t.deepEqual(verdicts(await whyOf(other, '-o', 'json'), [only]), [
    `1 ${GPU}: other pods use 2 of its 2`,
  ]);

  const kubeconfig = await serviceAccountKubeconfig(cluster, 'sees-only-nodes');
  other.spec.runtimeClassName = 'hidden';
  const args = ['why', '-f', temporaryFile(t, dump(other)), '-l', 'pool=own'];
  const { code, stdout } = await runProgram(t, {
    host,
    args: [...args, '--kubeconfig', kubeconfig],
  });
  t.is(code, 0);
  t.regex(stdout, /may not list pods.*\n.*may not read the RuntimeClass hidden/);
});

test("it reads stdin, takes the context's namespace, and lets a bad workload fail alone", async (t) => {
  const { cluster, host, name, whyOf } = await join(t, 'files', { agent: false });
  const config = JSON.parse(fs.readFileSync(cluster.adminKubeconfig, 'utf8'));
  config.contexts[0].context.namespace = 'ml';
  const pod = podOf('a', { volumes: [{ persistentVolumeClaim: {} }] });
  const { code, stdout } = await runProgram(t, {
    host,
    wrapper: ['sh', '-c', `exec "$@" < ${temporaryFile(t, JSON.stringify(pod))}`, 'sh'],
    args: ['why', '-f', '-', '--node-name', name],
    env: { KUBECONFIG: temporaryFile(t, JSON.stringify(config)) },
  });
  t.is(code, 0);
  t.regex(stdout, /^Pod ml\/a could run on 1 of 1 Node\.[^]*it has volume claims\./);

  const [bad, stuck] = [
    podOf('bad', { nodeSelector: { a: true } }),
    podOf('stuck', { nodeName: 'x' }),
  ];
  const mixed = await whyOf([bad, pod]);
  t.is(mixed.code, 2);
  t.regex(mixed.stdout, /^Pod default\/a could run on 1/);
  t.regex(mixed.stderr, /Pod bad: spec.nodeSelector.a: expected text/);
  t.like(await whyOf([pod, stuck], '-o', 'name'), { code: 1, stdout: '' });
  t.like(await whyOf([pod, stuck], 'pod/a', '-o', 'name'), { code: 0, stdout: `node/${name}\n` });
  t.like(await whyOf({ kind: 'Service' }), { code: 2, stdout: '' });
});

test('Nodes that each have a value of their own make one group, unless the output is wide', async (t) => {
  let last;
  for (const rack of 'abcdef') last = await join(t, 'racks', { agent: false, labels: { rack } });
  const pod = podOf('a', { nodeSelector: { rack: 'a' } });
  t.regex((await last.whyOf(pod)).stdout, /^5 .* \+2 +rack=a +it has another value$/m);
  t.is(
    (await last.whyOf(pod, '-o', 'wide')).stdout.match(/^1 +rack=a +its value is . +node-/gm)
      .length,
    5,
  );
});
