// NFD's objects as sources of `evaluate`. Start reading here.
import { anyOfKinds } from '../../model/key-set.js';
import { defineSource, type Source } from '../../model/source.js';
import { soundFacts, type HostFacts } from '../../probes/reading.js';
import { accountOfRules, missOf } from './account.js';
import { mergedFeatures } from './feature-cache.js';
import { FEATURE_TABLE, NODE } from './feature-table.js';
import { gapOfSource, isFault, RULE_MATCHED, type Features, type Gap } from './feature.js';
import type { Probes } from './host-features.js';
import { idsOf } from './keys.js';
import { nodeFeaturesOf, orderAgainstHost, type NodeFeature } from './node-features.js';
import { objectSources, type Evaluated, type LastKnown } from './object-source.js';
import { Outputs } from './outputs.js';
import { NFD_NODE_FEATURES, NFD_RULES, type NfdObject, type ObjectFacts } from './readings.js';
import { ruleObjectsOf, type RuleObject } from './rule-objects.js';
import { runObjects, type Passes } from './run-objects.js';

/** Below feature files and probes, which NFD's worker would have written later. */
const RANK_BEFORE_HOST = 0;

export interface NfdObjects {
  /** Whether their taints count. */
  hasTaints: boolean;
  /** The paths of the facts that the objects among these readings use. */
  reads(facts: HostFacts): ReadonlySet<string>;
  /** `probed` has each probe's source, in the state that the config leaves it. */
  sources(
    facts: HostFacts,
    probed: readonly Source[],
    nodeName: string | undefined,
    lastKnown: LastKnown,
  ): Source[];
}

const rulesIn = listed(NFD_RULES, ruleObjectsOf);
const nodeFeaturesIn = listed(NFD_NODE_FEATURES, nodeFeaturesOf);

export function nfdObjects({ taints = false }: { taints?: boolean }): NfdObjects {
  return {
    hasTaints: taints,
    reads: (facts) =>
      new Set([...rulesIn(facts), ...nodeFeaturesIn(facts)].flatMap(({ paths }) => [...paths])),
    sources(facts, probed, nodeName, lastKnown) {
      const onSide = (side: number) =>
        nodeFeaturesIn(facts).filter((each) => orderAgainstHost(each, nodeName) === side);
      const [before, after, rules] = [onSide(-1), onSide(1), rulesIn(facts)];
      const nodeFeatures = [...before, ...after];
      const probes: Probes = new Map<string, Pick<Source, 'state' | 'facts'>>([
        ...probed.map((source) => [source.name, source] as const),
        [NODE, { state: 'ok', facts: { name: nodeName ?? null } }],
      ]);
      const merged = mergedFeatures(probes, before, after);
      const pass = (isWary: boolean) =>
        runObjects(rules, withListings(merged, facts, nodeFeatures, isWary), isWary);
      const passes = { plain: pass(false), wary: pass(true) };

      const sources = objectSources(
        [
          ...nodeFeatures.map((each) => evaluateNodeFeature(each, passes)),
          ...rules.map((each) => evaluateRules(each, passes, taints)),
        ],
        lastKnown,
      ).map((source, at) => (at < before.length ? { ...source, rank: RANK_BEFORE_HOST } : source));
      return [
        listingSource(NFD_NODE_FEATURES, facts, false),
        ...sources.slice(0, nodeFeatures.length),
        listingSource(NFD_RULES, facts, taints),
        ...sources.slice(nodeFeatures.length),
      ];
    },
  };
}

/** Prepares the objects of a listing once. One that cannot be read has none. */
function listed<Item>(name: string, prepare: (items: readonly NfdObject[]) => Item[]) {
  const prepared = new WeakMap<object, Item[]>();
  return (facts: HostFacts): Item[] => {
    const { items } = (soundFacts(facts.get(name)) ?? {}) as Partial<ObjectFacts>;
    if (!items) return [];
    const objects = prepared.get(items) ?? prepare(items);
    prepared.set(items, objects);
    return objects;
  };
}

/** Until its objects have been listed, a kind could give anything that such objects can. */
function listingSource(name: string, facts: HostFacts, hasTaints: boolean): Source {
  const { state = 'pending', error } = facts.get(name) ?? {};
  const others = name === NFD_RULES ? (['annotation', 'resource'] as const) : [];
  const keys = anyOfKinds(['label', ...others, ...(hasTaints ? ['taint' as const] : [])]);
  return defineSource({ name, kind: 'object', keys, state, error });
}

/**
 * A NodeFeature could change any feature, and a rule could set any element of rule.matched. But
 * NodeFeatures that cannot be read do not stop a plain pass from using the host's own features.
 */
function withListings(
  features: Features,
  facts: HostFacts,
  nodeFeatures: readonly NodeFeature[],
  isWary: boolean,
): Features {
  const gapOf = (name: string): Gap | undefined =>
    facts.get(name)?.state === 'ok' ? undefined : gapOfSource(name, facts.get(name)?.state);
  const [ofRules, ofListing] = [gapOf(NFD_RULES), gapOf(NFD_NODE_FEATURES)];
  const broken = nodeFeatures.find(({ error }) => error);
  const ofNodeFeatures = ofListing ?? (broken && gapOfSource(broken.name, 'failed'));
  // Without the CRD there is no NodeFeature to change a feature of the host.
  const mayChangeHost = facts.get(NFD_NODE_FEATURES)?.state !== 'unavailable';

  return (use) => {
    if (use.feature === RULE_MATCHED) return ofRules ? { unknown: ofRules } : features(use);
    const isInDoubt = FEATURE_TABLE.has(use.feature)
      ? ofListing?.state === 'pending' || (isWary && mayChangeHost)
      : ofListing !== undefined || isWary;
    return ofNodeFeatures && isInDoubt ? { unknown: ofNodeFeatures } : features(use);
  };
}

function evaluateNodeFeature({ name, labels, error }: NodeFeature, passes: Passes): Evaluated {
  const [plain, wary] = [new Outputs(passes.plain, false), new Outputs(passes.wary, false)];
  for (const outputs of [plain, wary]) outputs.add(labels);
  return {
    name,
    parent: NFD_NODE_FEATURES,
    keys: idsOf(labels),
    error,
    faults: [],
    plain,
    wary,
    accountOf: (id) => ({ whyNot: missOf(id, plain), evidence: ["the NodeFeature's spec.labels"] }),
  };
}

function evaluateRules(object: RuleObject, passes: Passes, hasTaints: boolean): Evaluated {
  const { name, keys, error, rules } = object;
  const [plain, wary] = [new Outputs(passes.plain, hasTaints), new Outputs(passes.wary, hasTaints)];
  for (const outputs of [plain, wary]) for (const rule of rules) outputs.addRule(rule);
  return {
    name,
    parent: NFD_RULES,
    keys,
    error,
    faults: rules.flatMap((rule) => {
      const { verdict } = passes.plain.runs.get(rule) ?? {};
      return isFault(verdict) ? `rule ${rule.name}: ${verdict.message}` : [];
    }),
    plain,
    wary,
    accountOf: (id) => accountOfRules(id, rules, passes, plain, hasTaints),
  };
}
