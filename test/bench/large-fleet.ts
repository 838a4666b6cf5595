// A fleet of Nodes as kubelets and agents leave them, each with its report, and some workloads.
import { loadSnapshot } from '../../src/cli/inputs/snapshot.js';
import { buildReport } from '../../src/report/build.js';
import { REPORTS_PATH } from '../../src/report/format.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { TestNode } from '../helpers/test-node.js';
import { faultOf, FAULTS, MACHINES, variedFacts } from './fleet-hosts.js';
import { kubeletStatus } from './nodes.js';

const DAY_MS = 24 * 3600 * 1000;
const WORKLOADS = 50;

/** Set BENCH_NODES=100,500 for a short run. The limits hold only at the full size. */
export const FULL_SIZE = 5000;
export const SIZES = (process.env.BENCH_NODES ?? `500,${FULL_SIZE}`).split(',').map(Number);

export const nodeName = (index) => `fleet-${index}`;

/** Resolves to a function that grows the fleet to a size. */
export async function largeFleet(scope, cluster) {
  await installReportCrd(cluster);
  await addWorkloads(cluster);
  const pools = [];
  for (const [pool, files] of Object.entries(MACHINES)) {
    const models = {};
    for (const [name, fault] of Object.entries(FAULTS))
      models[name] = await modelOf(scope, cluster, { ...files, ...fault });
    pools.push({ pool, models });
  }

  let next = 0;
  return async (size) => {
    const work = async () => {
      while (next < size) await addNode(cluster, pools[next % pools.length], next++);
    };
    await Promise.all(Array.from({ length: 16 }, work));
  };
}

/** What the built agent finds on such a machine, and writes to its Node. */
async function modelOf(scope, cluster, files) {
  const [host, node] = [createHostTree(scope, files), new TestNode(cluster, 'model')];
  await node.create();
  const args = ['--once', '--node-name', node.name, '--kubeconfig', cluster.adminKubeconfig];
  const { code, stderr } = await runProgram(scope, { host, args });
  if (code !== 0) throw new Error(stderr);
  const { labels, annotations } = (await node.get()).metadata;
  await node.delete();
  const snapshot = temporaryFile(scope, JSON.stringify(await printJson(scope, { host })));
  return { labels, annotations, facts: loadSnapshot(snapshot).facts };
}

async function addNode(cluster, { pool, models }, index) {
  const { labels, annotations, facts } = models[faultOf(index)];
  const name = nodeName(index);
  const node = new TestNode(cluster, name);
  const ownLabels = {
    pool,
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': labels['hostcaps.dev/arch'],
    'topology.kubernetes.io/region': 'north',
    'topology.kubernetes.io/zone': `north-${index % 4}`,
  };
  const { uid } = (
    await node.create(
      ownLabels,
      kubeletStatus(
        name,
        String(index).padStart(32, '0'),
        pool === 'gpu' ? { 'nvidia.com/gpu': '8' } : {},
        facts.get('kernel').facts.version,
      ),
    )
  ).metadata;
  // Admission taints a new Node as not ready, and no controller runs here to lift that.
  await node.setTaints(null);
  await cluster.api.apply(`${node.path}/status?fieldManager=hostcaps&force=true`, {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels, annotations },
  });
  const input = { node: { name, uid }, time: Date.now() };
  const earlier = buildReport({
    ...input,
    facts: variedFacts(models.kernel.facts, 0),
    time: input.time - DAY_MS,
  });
  const report = buildReport({ ...input, facts: variedFacts(facts, index), earlier });
  await cluster.api.post(`${REPORTS_PATH}?fieldManager=hostcaps`, report);
}

async function addWorkloads({ api }) {
  const selectors = [{ 'gpu.hostcaps.dev/nvidia': '8' }, { 'hostcaps.dev/arch': 'arm64' }, {}];
  for (let index = 0; index < WORKLOADS; index++) {
    const labels = { app: `app-${index}` };
    const spec = {
      nodeSelector: selectors[index % selectors.length],
      containers: [
        {
          name: 'app',
          image: 'example.com/app',
          resources: { limits: { 'nvidia.com/gpu': Number(index === 0) } },
        },
      ],
    };
    await api.post('/apis/apps/v1/namespaces/default/deployments', {
      metadata: { name: labels.app },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
  }
}
