// A taint that leaves the config, with the real Helm, which can look up the release before.
import { chartTests, denied } from '../helpers/chart-cluster.js';
import { THEIR_TAINT } from '../helpers/foreign-fields.js';
import { createHostTree } from '../helpers/host-tree.js';
import { runProgram } from '../helpers/program.js';
import { eventually } from '../helpers/wait.js';

const { test, helm, placePod, cluster } = chartTests();

const GPU = { key: 'example.com/gpu', effect: 'NoSchedule' };
const CONFIG = { rules: [{ name: 'a', taints: [GPU] }] };
const TAINTS = /not allowed to modify taints/;

let count = 0;

/** Each release allows a label of its own, which shows when its policy is in force. */
async function setUpRelease(t, firstConfig) {
  await helm.upgrade(t, { config: firstConfig });
  const { node, pod, kubeconfig } = await placePod(t);
  t.teardown(() => node.delete());
  await node.create({ a: 'b' });
  await node.setTaints([THEIR_TAINT]);
  const mayLabel = (key) =>
    pod
      .merge(`${node.path}/status?fieldManager=hostcaps&dryRun=All`, {
        metadata: { labels: { [key]: '' } },
      })
      .then(Boolean, () => false);
  async function upgrade(config) {
    const key = `node.kubernetes.io.k8s.io/release-${count++}`;
    await helm.upgrade(t, { config: { ...config, allowRestricted: [key] } });
    await eventually(async () => (await mayLabel(key)) && !(await mayLabel(`${key}-not`)));
  }
  const args = ['--once', '--kubeconfig', kubeconfig];
  const tryOnce = (config) => runProgram(t, { host: createHostTree(t), config, args });
  async function once(config) {
    const { code, stderr } = await tryOnce(config);
    t.is(code, 0, stderr);
    t.deepEqual(await node.skipped(), {});
    return node.taints();
  }
  const set = (taints) => pod.merge(`${node.path}?fieldManager=hostcaps`, { spec: { taints } });
  const record = (...taints) => {
    const keys = { 'rule:a': taints.map(({ key, effect }) => `taint:${key}:${effect}`) };
    return pod.merge(`${node.path}/status?fieldManager=hostcaps`, {
      metadata: { annotations: { 'hostcaps.dev/status': JSON.stringify({ keys }) } },
    });
  };
  await upgrade(firstConfig);
  return { node, upgrade, once, tryOnce, set, record };
}

async function mayPatchNodes() {
  const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/hostcaps';
  return (await cluster().api.get(path)).rules[0].verbs.includes('patch');
}

test('the last taint rule leaves, and the right to remove its taint lasts until that is done', async (t) => {
  const { upgrade, once, set } = await setUpRelease(t, CONFIG);
  t.deepEqual(await once(CONFIG), [THEIR_TAINT, GPU]);
  // The agent is down for two upgrades.
  for (let upgrades = 0; upgrades < 2; upgrades++) {
    await upgrade({});
    await denied(t, set([THEIR_TAINT, { ...GPU, effect: 'NoExecute' }]), TAINTS);
    await denied(t, set([GPU]), TAINTS);
  }
  t.deepEqual(await once({}), [THEIR_TAINT]);
  await denied(t, set([THEIR_TAINT, GPU]), TAINTS);
  await upgrade({});
  t.false(await mayPatchNodes());
});

test('after a rollback the taint is refused, until its rule is back with `when: false`', async (t) => {
  const { node, upgrade, once, tryOnce } = await setUpRelease(t, {});
  await upgrade(CONFIG);
  t.deepEqual(await once(CONFIG), [THEIR_TAINT, GPU]);
  await helm.run(t, 'rollback', 'hostcaps');
  await eventually(async () => !(await mayPatchNodes()));
  await tryOnce({});
  t.deepEqual(Object.values(await node.skipped()), ['refused']);

  const switchedOff = { rules: [{ ...CONFIG.rules[0], when: false }] };
  await upgrade(switchedOff);
  t.deepEqual(await once(switchedOff), [THEIR_TAINT]);
});

test("a forged status gains no right over another's taint", async (t) => {
  const { node, upgrade, set, record } = await setUpRelease(t, { nfd: { taints: true } });
  const [ours, nfds] = ['ours', 'nfds'].map((name) => ({
    key: `feature.node.kubernetes.io/${name}`,
    effect: 'NoSchedule',
  }));
  await node.setTaints([THEIR_TAINT, nfds, ours]);
  await record(ours, THEIR_TAINT);
  await upgrade({});
  await record(ours, nfds, THEIR_TAINT);
  await upgrade({});
  await denied(t, set([nfds, ours]), TAINTS);
  await denied(t, set([THEIR_TAINT, ours]), TAINTS);
  t.deepEqual((await set([THEIR_TAINT, nfds])).spec.taints, [THEIR_TAINT, nfds]);
});
