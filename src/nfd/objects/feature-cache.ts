// The host's features merged with the NodeFeatures'. One that has not changed keeps its identity.
import { isDeepStrictEqual } from 'node:util';
import { FEATURE_TABLE } from './feature-table.js';
import type { Feature, Features } from './feature.js';
import { hostFeature, privateElementsOf, probesOf, type Probes } from './host-features.js';
import { mergeFeatures, type NodeFeature } from './node-features.js';

interface Kept {
  inputs: readonly unknown[];
  feature: Feature | undefined;
}

let latest = new Map<string, Kept>();

/** `before` and `after` are the NodeFeatures on each side of the host in the order of merging. */
export function mergedFeatures(
  probes: Probes,
  before: readonly NodeFeature[],
  after: readonly NodeFeature[],
): Features {
  // Only what this evaluation uses is kept for the next.
  const [earlier, kept] = [latest, new Map<string, Kept>()];
  latest = kept;
  const supplied = new Set([...before, ...after].flatMap(({ features }) => [...features.keys()]));

  const make = (name: string, key: string, privateElements: string[]): Kept => {
    const partsIn = (objects: readonly NodeFeature[]) =>
      supplied.has(name) ? objects.flatMap(({ features }) => features.get(name) ?? []) : [];
    const [first, last] = [partsIn(before), partsIn(after)];
    const readings = probesOf(name).map((probe) => probes.get(probe));
    const inputs = [...first, ...readings.flatMap((each) => [each?.state, each?.facts]), ...last];
    const old = earlier.get(key);
    if (old?.inputs.length === inputs.length && inputs.every((each, at) => each === old.inputs[at]))
      return old;
    const feature = mergeFeatures([...first, hostFeature(name, probes, privateElements), ...last]);
    return { inputs, feature: isDeepStrictEqual(feature, old?.feature) ? old?.feature : feature };
  };

  return (use) => {
    if (!FEATURE_TABLE.has(use.feature) && !supplied.has(use.feature)) return undefined;
    const privateElements = privateElementsOf(use);
    const key = JSON.stringify([use.feature, ...privateElements]);
    const entry = kept.get(key) ?? make(use.feature, key, privateElements);
    kept.set(key, entry);
    return entry.feature;
  };
}
