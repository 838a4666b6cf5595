// The NodeFeatures of a listing, checked and in the order in which NFD merges them.
import { compareText } from '../../model/collections.js';
import { offersOf, type Offer } from '../../model/source.js';
import { admit, Allowance, PARTS } from './allowance.js';
import type { Feature } from './feature.js';
import { pathsOf } from './host-features.js';
import { isReference, parseReference } from './keys.js';
import { NFD_NODE_FEATURES, WORKER_ANNOTATION, type NfdObject } from './readings.js';
import { membersOf, NODE_FEATURE_SHAPE, specProblem, type NodeFeatureSpec } from './specs.js';

/** There is no master whose namespace could be asked, so these usual ones stand for it. */
const NFD_NAMESPACES = ['nfd', 'node-feature-discovery', 'openshift-nfd'];

interface Compiled {
  /** As they were written. */
  labels: readonly Offer[];
  features: ReadonlyMap<string, Feature>;
  paths: readonly string[];
  /** Why it cannot be used. */
  error?: string;
}

export interface NodeFeature extends Compiled {
  /** The name of its source. */
  name: string;
  namespace: string;
  objectName: string;
}

const known = new WeakMap<NfdObject, Compiled>();

/** The worker's own are left out, or a migration would look complete while NFD does the work. */
export function nodeFeaturesOf(items: readonly NfdObject[]): NodeFeature[] {
  const allowance = new Allowance(PARTS);
  const isLater = ({ metadata }: NfdObject) => Number(!isInNfdNamespace(metadata));
  return items
    .filter(({ metadata }) => metadata.annotations?.[WORKER_ANNOTATION] === undefined)
    .toSorted(
      (a, b) =>
        isLater(a) - isLater(b) ||
        compareText(a.metadata.name, b.metadata.name) ||
        compareText(a.metadata.namespace ?? '', b.metadata.namespace ?? ''),
    )
    .map((item) => {
      const { name: objectName, namespace = 'default' } = item.metadata;
      const compiled = known.get(item) ?? compile(item);
      known.set(item, compiled);
      const error = compiled.error ?? admit(compiled.labels.length, allowance);
      const name = `${NFD_NODE_FEATURES}:${namespace}/${objectName}`;
      return { name, namespace, objectName, ...(error ? unusable(error) : compiled) };
    });
}

/**
 * The host takes the place of the worker's NodeFeature, which has the Node's name and is in NFD's
 * namespace. This is negative for one that NFD merges earlier, and zero for the worker's own.
 */
export function orderAgainstHost(object: NodeFeature, nodeName: string | undefined): number {
  return isInNfdNamespace(object) && nodeName ? compareText(object.objectName, nodeName) : 1;
}

function isInNfdNamespace({ namespace = '' }: { namespace?: string }): boolean {
  return NFD_NAMESPACES.includes(namespace);
}

/** Flags unite, a later attribute wins, and instances are added at the end. */
export function mergeFeatures(parts: readonly (Feature | undefined)[]): Feature | undefined {
  const present = parts.filter((part) => part !== undefined);
  if (present.length <= 1) return present[0];
  const doubtful = present.find((part) => part.unknown ?? part.more);
  if (doubtful) return { unknown: doubtful.unknown ?? doubtful.more };
  const all = <Type extends 'flags' | 'attributes' | 'instances'>(type: Type) => {
    const sets = present.flatMap((part) => (part[type] ? [part[type]] : []));
    return sets.length > 0 ? sets : undefined;
  };
  const [flags, attributes, instances] = [all('flags'), all('attributes'), all('instances')];
  return {
    flags: flags && new Set(flags.flatMap((each) => [...each])),
    attributes: attributes && new Map(attributes.flatMap((each) => [...each])),
    instances: instances?.flat(),
  };
}

function unusable(error: string): Compiled {
  return { error, labels: [], features: new Map(), paths: [] };
}

function compile({ spec, unreadable }: NfdObject): Compiled {
  const error = unreadable ?? specProblem(spec, NODE_FEATURE_SHAPE);
  if (error) return unusable(error);
  const { labels: written, features: given } = spec as NodeFeatureSpec;
  const features = new Map<string, Feature>();
  const add = (name: string, part: Feature) =>
    features.set(name, { ...features.get(name), ...part });
  for (const [name, { elements }] of membersOf(given?.flags))
    add(name, { flags: new Set(membersOf(elements).map(([flag]) => flag)) });
  for (const [name, { elements }] of membersOf(given?.attributes))
    add(name, { attributes: new Map(membersOf(elements)) });
  for (const [name, { elements }] of membersOf(given?.instances))
    add(name, { instances: elements.map(({ attributes }) => new Map(membersOf(attributes))) });
  const labels = offersOf('label', membersOf(written));
  const uses = labels.filter(isReference).flatMap(({ value }) => parseReference(value) ?? []);
  return { labels, features, paths: [...new Set(uses.flatMap(pathsOf))] };
}
