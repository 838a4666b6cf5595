import fc from 'fast-check';
import { CLUSTER } from '../helpers/cluster-tests.js';
import { startControlPlane } from '../helpers/control-plane.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { SEED } from '../helpers/properties.js';
import * as random from '../helpers/random-pods.js';
import { testIf } from '../helpers/requires.js';
import { startDaemonSetController, startScheduler } from '../helpers/scheduler.js';
import { TestNode } from '../helpers/test-node.js';
import { CONTROL_PLANE, findTools, howToGet, SCHEDULING } from '../helpers/tools.js';
import { eventually } from '../helpers/wait.js';

const tools = findTools(SCHEDULING);
const test = testIf(CLUSTER, { available: tools, advice: howToGet(SCHEDULING) });

const PODS = '/api/v1/namespaces/default/pods';
const DAEMON_SETS = '/apis/apps/v1/namespaces/default/daemonsets';
const [POD_COUNT, DAEMON_SET_COUNT, LIVE_COUNT] = [180, 20, 6];

const sample = (arbitrary, numRuns): any[] =>
  fc.sample(arbitrary, { seed: SEED, numRuns, unbiased: true });

async function populate(cluster) {
  const { api } = cluster;
  await api.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const nodes = sample(random.node, random.NODE_NAMES.length);
  for (const [index, { labels, spec, allocatable }] of nodes.entries()) {
    const node = new TestNode(cluster, random.NODE_NAMES[index]);
    await node.create(labels, { allocatable }, spec);
    // Admission has added the taint for a Node that is not ready.
    await node.setTaints(spec.taints);
  }
  for (const [index, fields] of sample(random.runtimeClass, random.CLASS_NAMES.length).entries()) {
    const metadata = { name: random.CLASS_NAMES[index] };
    await api.post('/apis/node.k8s.io/v1/runtimeclasses', { metadata, ...fields });
  }
  for (const [index, { spec, phase }] of sample(random.placedPod, 30).entries()) {
    await api.post(PODS, { metadata: { name: `placed-${index}` }, spec });
    await api.merge(`${PODS}/placed-${index}/status`, { status: { phase } });
  }
}

/** Whether admission takes the pod. */
function create({ api }, pod) {
  return api.post(PODS, pod).then(
    () => true,
    (error) => (error.status === 403 ? false : Promise.reject(error)),
  );
}

function asDaemonSet({ metadata: { name }, spec }) {
  const labels = { app: name };
  return {
    kind: 'DaemonSet',
    metadata: { name: `daemons-of-${name}` },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** The pods that wait for a Node, once the controller has made them all and each has been tried. */
async function triedPods({ api }) {
  const sets = (await api.get(DAEMON_SETS)).items;
  if (!sets.every(({ status }) => status.observedGeneration)) return undefined;
  const { items } = await api.get(`${PODS}?fieldSelector=spec.nodeName=`);
  const daemons = items.filter(({ metadata }) => metadata.ownerReferences);
  const wanted = sets.reduce((sum, { status }) => sum + status.desiredNumberScheduled, 0);
  return daemons.length >= wanted && items.every(({ status }) => status.conditions) && items;
}

test('for random pods and Nodes, why finds the Nodes that kube-scheduler does', async (t) => {
  const cluster = await startControlPlane(t, findTools(CONTROL_PLANE));
  await populate(cluster);
  const pods = sample(random.podSpec, POD_COUNT).map((spec, index) => ({
    kind: 'Pod',
    metadata: { name: `pod-${index}` },
    spec,
  }));
  const isAdmitted = await Promise.all(pods.map((pod) => create(cluster, pod)));
  const admitted = pods.filter((_, index) => isAdmitted[index]);
  const daemonSets = admitted.slice(0, DAEMON_SET_COUNT).map(asDaemonSet);
  await Promise.all(daemonSets.map((set) => cluster.api.post(DAEMON_SETS, set)));

  const scheduler = await startScheduler(t, tools, cluster);
  const controller = startDaemonSetController(t, tools, cluster);
  const tried = await eventually(() => triedPods(cluster), {
    timeout: 120_000,
    explain: () => scheduler.process.stderr.slice(-2000) + controller.stderr.slice(-2000),
  });
  const feasibleFor = (name) =>
    tried
      .filter(({ metadata }) => (metadata.ownerReferences?.[0] ?? metadata).name === name)
      .flatMap(({ metadata }) => scheduler.feasible.get(metadata.name) ?? [])
      .toSorted();

  const host = createHostTree(t);
  const why = (...args) =>
    runProgram(t, { host, args: ['why', ...args, '--kubeconfig', cluster.adminKubeconfig] });
  const objects = [...pods, ...daemonSets];
  const file = temporaryFile(t, JSON.stringify({ kind: 'List', items: objects }));
  const { stdout, stderr } = await why('-f', file, '-o', 'json');
  t.is(stderr, '');
  const { workloads } = JSON.parse(stdout);
  t.is(workloads.length, objects.length);
  for (const [index, { name, couldRun }] of workloads.entries())
    t.deepEqual(couldRun, feasibleFor(name), `seed ${SEED}: ${JSON.stringify(objects[index])}`);
  const answers = new Set(workloads.map(({ couldRun }) => couldRun.join()));
  t.true(answers.size > objects.length / 4, `only ${answers.size} different answers`);

  // Admission has changed these, and its part must not count twice.
  for (const { metadata } of admitted
    .filter(({ spec }) => spec.runtimeClassName)
    .slice(-LIVE_COUNT)) {
    const expected = feasibleFor(metadata.name);
    t.like(await why(metadata.name, '-o', 'name'), {
      code: expected.length > 0 ? 0 : 1,
      stdout: expected.map((name) => `node/${name}\n`).join(''),
    });
  }
});
