// NFD's objects from files, in place of a cluster's.
import { isMapping, valueAt } from '../../config/problem.js';
import { readYaml } from '../../config/yaml.js';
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
import {
  MANIFEST_YAML,
  nfdKindAt,
  objectsIn,
  readManifestText,
  requireBoundedSize,
} from './manifest.js';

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
    const found = nfdObjectsIn(readYaml(readManifestText(file), MANIFEST_YAML));
    if (found.length === 0) throw new Error('it holds no NodeFeatureRule or NodeFeature');
    return found;
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

export function nfdObjectsIn(documents: readonly unknown[]): [kind: string, NfdObject][] {
  requireBoundedSize(documents);
  return documents.flatMap((document) =>
    objectsIn(document).flatMap((path): [string, NfdObject][] => {
      const kind = nfdKindAt(document, path);
      return kind ? [[kind, toObject(kind, valueAt(document, path))]] : [];
    }),
  );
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
