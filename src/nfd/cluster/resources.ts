import { ApiError } from '../../kube/api-error.js';
import { Collection } from '../../kube/collection.js';
import type { Connection } from '../../kube/connection.js';
import { messageOf } from '../../model/errors.js';
import { valueProblem } from '../../model/syntax.js';
import type { Reading } from '../../probes/reading.js';
import {
  NFD_NODE_FEATURES,
  NFD_RULES,
  NODE_NAME_LABEL,
  type NfdObject,
} from '../objects/readings.js';

export const NFD_GROUP = 'nfd.k8s-sigs.io';

/** One of the two kinds of NFD's objects that the agent reads. */
export interface NfdResource {
  reading: string;
  kinds: string;
  plural: string;
  /** Each object names the one Node that it is for. */
  isForOneNode: boolean;
}

export const NFD_RESOURCES: readonly NfdResource[] = [
  { reading: NFD_NODE_FEATURES, kinds: 'NodeFeatures', plural: 'nodefeatures', isForOneNode: true },
  {
    reading: NFD_RULES,
    kinds: 'NodeFeatureRules',
    plural: 'nodefeaturerules',
    isForOneNode: false,
  },
];

export const NO_OBJECTS: Reading = { state: 'ok', facts: { items: [] } };

/** The objects that bear on a Node, in all namespaces. Undefined if none can: no label could hold its name. */
export function collectionFor(
  connection: Connection,
  { plural, isForOneNode }: NfdResource,
  nodeName: string,
): Collection<NfdObject> | undefined {
  const path = `/apis/${NFD_GROUP}/v1alpha1/${plural}`;
  if (!isForOneNode) return new Collection(connection, path);
  if (valueProblem(nodeName)) return undefined;
  return new Collection(connection, path, { labelSelector: `${NODE_NAME_LABEL}=${nodeName}` });
}

/** Whether the error will stand until someone grants or installs something. */
export function needsSetUp(error: unknown): error is ApiError {
  return error instanceof ApiError && [403, 404].includes(error.status);
}

export function failedListing({ kinds, plural }: NfdResource, error: unknown): Reading {
  const [failure, name] = [`cannot list ${kinds}`, `${plural}.${NFD_GROUP}`];
  if (!needsSetUp(error)) return { state: 'failed', error: `${failure}: ${messageOf(error)}` };
  if (error.status === 404)
    return {
      state: 'unavailable',
      error: `${failure}: install the CRD ${name}, as the chart does with nfdCrds.enabled`,
    };
  return {
    state: 'failed',
    error: `${failure}: grant this identity list and watch on ${name} in a ClusterRole, as the chart does with config.nfd.objects`,
  };
}
