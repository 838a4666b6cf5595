import assert from 'node:assert/strict';
import fc from 'fast-check';
import { chartTests } from '../helpers/chart-cluster.js';
import { createSharedNode, foreignPart, OUR_TAINT } from '../helpers/foreign-fields.js';
import { SEED } from '../helpers/properties.js';
import { OPTIONAL, PATCH_TYPES, request, send } from '../helpers/random-requests.js';

const { test, setUp } = chartTests();

const SEQUENCES = Number(process.env.SEQUENCES ?? 20);
const LENGTH = 40;

const MODES = {
  'with the gate': { config: { liftTaint: true }, given: [] },
  "with taints, conditions and NFD's objects": {
    config: {
      liftTaint: true,
      nfd: { objects: true, taints: true },
      rules: [
        {
          name: 'a',
          taints: [{ key: OPTIONAL.taint, effect: 'NoSchedule' }],
          conditions: [{ type: OPTIONAL.condition }],
        },
      ],
    },
    given: Object.values(OPTIONAL),
  },
};

for (const [name, mode] of Object.entries(MODES))
  test(`no sequence of a pod's requests changes the value or the managers of a foreign field, ${name}`, (t) =>
    trySequences(t, mode));

const startUpTaints = ({ spec }) => spec.taints.filter(({ key }) => key === OUR_TAINT.key);

async function trySequences(t, { config, given }) {
  const sequences = fc.sample(fc.array(request, { minLength: LENGTH, maxLength: LENGTH }), {
    seed: SEED,
    numRuns: SEQUENCES,
  });
  const written = new Set();
  for (const [index, sequence] of sequences.entries()) {
    const { node, pod } = await setUp(t, { config });
    let current = await createSharedNode(node);
    for (const [step, each] of sequence.entries()) {
      const where = `seed ${SEED}, sequence ${index}, step ${step}: ${JSON.stringify(each)}`;
      const after = await send(pod, current, each).catch((error) => {
        // A policy that fails to evaluate denies too, but would also deny the agent.
        assert.doesNotMatch(error.message, /resulted in error|compilation/, where);
        assert.ok(error.status, error);
      });
      if (!after) continue;
      if (!t.deepEqual(foreignPart(after, given), foreignPart(current, given), where)) return;
      for (const taint of startUpTaints(after)) t.deepEqual(taint, OUR_TAINT, where);
      if (after.metadata.resourceVersion !== current.metadata.resourceVersion)
        written.add(each.type).add(`nodes${each.subresource}`);
      current = after;
      // With the taint back, the next request to the main resource can pass too.
      if (startUpTaints(current).length === 0) {
        const spec = { taints: [OUR_TAINT, ...current.spec.taints] };
        current = await node.cluster.api.merge(`${node.path}?fieldManager=kubeadm`, { spec });
      }
    }
    t.deepEqual(foreignPart(await node.get(), given), foreignPart(current, given));
  }
  for (const kind of [...Object.keys(PATCH_TYPES), 'nodes', 'nodes/status'])
    t.true(written.has(kind), `no write of this kind passed: ${kind}`);
}
