// NFD's objects for `evaluate`, with no cluster.
import { EMPTY_NODE } from '../../src/model/node.js';
import { evaluate } from '../../src/plan/evaluate.js';
import { probesToRead } from '../../src/plan/probing.js';
import { readHost } from '../../src/probes/read-host.js';
import { applied } from './model-node.js';
import { configOf, ok, planner } from './planning.js';

export { featureObject, ruleObject } from './object-cluster.js';

export const NFD = 'feature.node.kubernetes.io/';
export const NODE = { ...EMPTY_NODE, name: 'n1' };

/** A term. Each test is an operator and then its values. */
export const term = (feature, tests?, matchName?) => {
  const expression = ([op, ...value]) => (value.length > 0 ? { op, value } : { op });
  const expressions = Object.entries<any>(tests ?? {}).map(([name, test]) => [
    name,
    Array.isArray(test) ? expression(test as any) : test,
  ]);
  return {
    feature,
    ...(tests && { matchExpressions: Object.fromEntries(expressions) }),
    ...(matchName && { matchName: expression(matchName) }),
  };
};

/** A rule that gives one label where all the terms hold. */
export const when = (key, ...matchFeatures) => ({ labels: { [key]: 'true' }, matchFeatures });

export function listings(objects) {
  const ofKind = (wanted) => ok({ items: objects.filter(({ kind }) => kind === wanted) });
  return { 'nfd-rules': ofKind('NodeFeatureRule'), 'nfd-node-features': ofKind('NodeFeature') };
}

/** What objects gave the plan, by id, with NFD's domain left out. */
export function given({ entries, answers }) {
  const ofObjects = [...entries].filter(([id]) =>
    /^nfd-(rules|node-features)/.test(answers.answer(id).source?.name ?? ''),
  );
  return Object.fromEntries(ofObjects.map(([id, value]) => [id.replace(NFD, ''), value]));
}

/** `plan` and `settle` take objects, and then readings and a Node. */
export async function objectPlanner(settings: any = {}) {
  const nfd = { objects: true, taints: true, ...settings.nfd };
  const base = await planner({ ...settings, nfd });
  const plan = (objects, readings = {}, node = NODE) =>
    base.plan({ ...listings(objects), ...readings }, node);
  const settle = (objects, readings = {}, node = NODE) => ({
    ...applied(node, plan(objects, readings, node)),
    name: node.name,
  });
  return { plan, settle };
}

/** Probes a tree that the test made for what the objects need, and plans for an empty Node. */
export async function planOnTree({ root }, objects, nfd = {}) {
  const config = await configOf({ nfd: { objects: true, ...nfd }, probes: { disable: ['cloud'] } });
  const readings = new Map(Object.entries(listings(objects)));
  const facts = await readHost(probesToRead(config, readings as any), {
    // Port 0 cannot be dialled.
    host: { root, inPod: false, metadataUrl: 'http://127.0.0.1:0' },
    options: {
      cloud: 'none',
      criSocket: `${root}/none.sock`,
      featuresDir: undefined,
      environment: {},
    },
  });
  return evaluate(new Map([...readings, ...facts]), config, NODE);
}
