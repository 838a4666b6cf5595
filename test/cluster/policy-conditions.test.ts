import { chartTests, denied } from '../helpers/chart-cluster.js';
import { createSharedNode } from '../helpers/foreign-fields.js';
import { createHostTree } from '../helpers/host-tree.js';
import { runProgram } from '../helpers/program.js';

const { test, setUp, install } = chartTests();

const REFUSAL = /only its own condition|who manages/;
const naming = (...types) => ({
  rules: [{ name: 'a', conditions: types.map((type) => ({ type })) }],
});
const condition = (type, status = 'True') => ({ type, status, reason: 'A' });

async function setUpConditions(t, values) {
  const { node, pod, apply, kubeconfig } = await setUp(t, values);
  await createSharedNode(node);
  const patchAs = (client, manager, ...conditions) =>
    client.request(
      'PATCH',
      `${node.path}/status?fieldManager=${manager}`,
      { status: { conditions } },
      'application/strategic-merge-patch+json',
    );
  const applyAs = (manager, ...conditions) =>
    node.cluster.api.apply(`${node.path}/status?fieldManager=${manager}`, {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: node.name },
      status: { conditions },
    });
  const statuses = async () =>
    Object.fromEntries((await node.get()).status.conditions.map((c) => [c.type, c.status]));
  const host = createHostTree(t);
  return {
    node,
    statuses,
    applyAs,
    patchAs: (manager, ...conditions) => patchAs(node.cluster.api, manager, ...conditions),
    set: (...conditions) => apply({ status: { conditions } }),
    patch: (...conditions) => patchAs(pod, 'hostcaps', ...conditions),
    remove: (type) => patchAs(pod, 'hostcaps', { type, $patch: 'delete' }),
    async once(config) {
      const args = ['--once', '--kubeconfig', kubeconfig];
      const { code, stderr } = await runProgram(t, { host, config, args });
      t.is(code, 0, stderr);
      t.notRegex(stderr, /refused/);
      return statuses();
    },
  };
}

test("a token writes the conditions that the config names, but never the kubelet's", async (t) => {
  const kubelets = ['Ready', 'MemoryPressure', 'NetworkUnavailable', 'ready'];
  const { set, patch, patchAs, remove, statuses } = await setUpConditions(t, {
    config: naming('Gpus', 'example.com/Disks', ...kubelets),
    admissionPolicy: { extraKeys: ['Extra'] },
  });
  await patchAs('detector', condition('KernelDeadlock'));
  await set(condition('Gpus'), condition('example.com/Disks'));
  await set(condition('example.com/Disks', 'False'), condition('Gpus'));
  await remove('Gpus');
  for (const type of [...kubelets, 'Extra', 'KernelDeadlock']) {
    for (const status of ['True', 'False'])
      await denied(t, set(condition(type, status)), REFUSAL, type);
    await denied(t, patch(condition(type, 'False')), REFUSAL, type);
  }
  for (const type of ['Ready', 'KernelDeadlock']) await denied(t, remove(type), REFUSAL, type);
  t.deepEqual(await statuses(), {
    Ready: 'True',
    KernelDeadlock: 'True',
    'example.com/Disks': 'False',
  });
});

test("a condition that has left the config can only be removed, and only if it is the agent's", async (t) => {
  const { set, patch, applyAs, remove, statuses } = await setUpConditions(t, {
    config: naming('Sole', 'Shared'),
  });
  const [sole, shared] = [condition('Sole'), condition('Shared')];
  await set(sole, shared);
  await applyAs('detector', { type: 'Shared', status: 'True' });
  await install(t, {});
  await set(shared, sole);
  await denied(t, set(condition('Sole', 'False'), shared), REFUSAL);
  await denied(t, patch({ type: 'Shared', status: null }), REFUSAL);
  await denied(t, remove('Shared'), REFUSAL);
  await remove('Sole');
  await set();
  await denied(t, set(sole), REFUSAL);
  t.deepEqual(await statuses(), { Ready: 'True', Shared: 'True' });
});

test('the agent sets, changes and withdraws conditions, whoever has written to them since', async (t) => {
  const config = naming('Sole', 'Shared', 'Edited');
  const { node, once, applyAs, patchAs } = await setUpConditions(t, { config });
  t.like(await once({ rules: [{ ...config.rules[0], when: 'false' }] }), { Sole: 'False' });
  await node.patchMetadata({ managedFields: [{}] });
  t.like(await once(config), { Sole: 'True', Shared: 'True', Edited: 'True' });
  await applyAs('detector', { type: 'Shared', status: 'True' });
  await patchAs('kubectl', condition('Edited', 'False'));
  await install(t, {});
  t.like(await once({}), { Ready: 'True', Sole: undefined, Shared: 'True' });
});
