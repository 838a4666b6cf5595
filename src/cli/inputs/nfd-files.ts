// NFD's objects from files, in place of a cluster's.
import fs from 'node:fs';
import { isMapping, valueAt, type Path } from '../../config/problem.js';
import { AS_HELM_READS } from '../../config/yaml-types.js';
import { readYaml } from '../../config/yaml.js';
import { readBounded } from '../../host/read-bounded.js';
import { decodeText } from '../../host/read-text.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { isDnsSubdomain } from '../../model/syntax.js';
import { ObjectSet } from '../../nfd/cluster/object-set.js';
import {
  NFD_NODE_FEATURES,
  NFD_RULES,
  NODE_NAME_LABEL,
  type NfdObject,
} from '../../nfd/objects/readings.js';
import type { HostFacts } from '../../probes/reading.js';

const STDIN = 0;
export const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
/** As kubectl reads it, so that a number with no quotes is a number. */
export const MANIFEST_YAML = { schema: AS_HELM_READS, maxDepth: 100 };

const NFD_KINDS = ['NodeFeatureRule', 'NodeFeature'] as const;

export function readManifestText(file: string): string {
  return decodeText(readBounded(file === '-' ? STDIN : fs.openSync(file, 'r'), MAX_MANIFEST_BYTES));
}

/** Where each object of a document is. `kubectl get -o yaml` puts several in a List. */
export function objectsIn(document: unknown): Path[] {
  const items = valueAt(document, ['items']);
  return Array.isArray(items) ? items.map((_, index) => ['items', index]) : [[]];
}

/** The items of a NodeFeatureRuleList need not state their kind. */
export function nfdKindAt(document: unknown, path: Path) {
  const kind = valueAt(document, [...path, 'kind']);
  const ofList = kind === undefined && path.length > 0 && valueAt(document, ['kind']);
  return NFD_KINDS.find((known) => kind === known || ofList === `${known}List`);
}

/** With no name for the Node, it is the one that the NodeFeatures are for. */
export function loadNfdFiles(
  files: readonly string[],
  givenName: string | undefined,
): { readings: HostFacts; nodeName: string | undefined } {
  const found = [...new Set(files)].flatMap(objectsOfFile);
  const ofKind = (wanted: string) => found.flatMap(([kind, item]) => (kind === wanted ? item : []));
  const nodeOf = ({ metadata }: NfdObject) => metadata.labels?.[NODE_NAME_LABEL];
  const nodeFeatures = ofKind('NodeFeature').filter(nodeOf);
  const names = new Set(nodeFeatures.map(nodeOf));
  if (!givenName && names.size > 1)
    throw new UsageError('the NodeFeatures are for several Nodes; choose one with --node-name');
  const [nodeName] = givenName ? [givenName] : names;
  return {
    nodeName,
    readings: new Map([
      [NFD_NODE_FEATURES, readingOf(nodeFeatures.filter((item) => nodeOf(item) === nodeName))],
      [NFD_RULES, readingOf(ofKind('NodeFeatureRule'))],
    ]),
  };
}

/** A later object replaces one of the same name, as it would in a cluster. */
function readingOf(items: readonly NfdObject[]) {
  const set = new ObjectSet();
  try {
    for (const item of items) set.add(item);
  } catch (error) {
    throw new UsageError(`--nfd-objects: ${messageOf(error)}`);
  }
  return set.takeReading();
}

function objectsOfFile(file: string): [kind: string, NfdObject][] {
  try {
    const found = readYaml(readManifestText(file), MANIFEST_YAML).flatMap((document) =>
      objectsIn(document).flatMap((path): [string, NfdObject][] => {
        const kind = nfdKindAt(document, path);
        return kind ? [[kind, toObject(kind, valueAt(document, path))]] : [];
      }),
    );
    if (found.length === 0) throw new Error('it holds no NodeFeatureRule or NodeFeature');
    return found;
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

function toObject(kind: string, object: unknown): NfdObject {
  const [name, namespace, labels, annotations] = ['name', 'namespace', 'labels', 'annotations'].map(
    (field) => valueAt(object, ['metadata', field]),
  );
  if (typeof name !== 'string' || !isDnsSubdomain(name))
    throw new Error(`a ${kind} has no valid metadata.name`);
  const texts = (map: unknown) =>
    Object.fromEntries(
      Object.entries(isMapping(map) ? map : {}).map(([key, value]) => [key, String(value)]),
    );
  return {
    metadata: {
      name,
      ...(kind === 'NodeFeature' && {
        namespace: typeof namespace === 'string' ? namespace : 'default',
      }),
      labels: texts(labels),
      annotations: texts(annotations),
    },
    spec: valueAt(object, ['spec']),
  };
}
