import { EMPTY_NODE } from '../../src/model/node.js';
import { planner, stateOf } from './planning.js';

/** True or false if the rule can tell, and otherwise its state. */
export async function verdict(when, readings = {}, node = EMPTY_NODE, settings = {}, history = {}) {
  const rules = [...(settings.rules ?? []), { name: 'r', when }];
  const result = (await planner({ ...settings, rules })).plan(readings, node, history);
  return (
    result.sources.find(({ name }) => name === 'rule:r').facts?.matched ?? stateOf(result, 'rule:r')
  );
}

export async function verdictsAre(t, expected, ...context) {
  const found = {};
  for (const when of Object.keys(expected)) found[when] = await verdict(when, ...context);
  t.deepEqual(found, expected);
}
