// Finds NFD's objects that would stop having an effect. One that gives nothing today may do later.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import { ApiError } from '../../../kube/api-error.js';
import type { Fleet } from '../../../kube/fleet.js';
import { qualifiedName } from '../../../kube/workloads.js';
import { groupBy } from '../../../model/collections.js';
import { NFD_GROUP } from '../../../nfd/cluster/resources.js';
import {
  NFD_NODE_FEATURES,
  NFD_RULES,
  NODE_NAME_LABEL,
  WORKER_ANNOTATION,
} from '../../../nfd/objects/readings.js';
import { abridged, warn } from '../../render/output.js';
import type { Survey } from './survey.js';

const API = `/apis/${NFD_GROUP}/v1alpha1`;
const OPENSHIFT_API = '/apis/nfd.openshift.io/v1alpha1';
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

export interface Unfollowed {
  kind: string;
  /** Empty where the objects could not be listed. */
  names: string[];
  nodes: string[];
  why: string;
}

/** The objects' metadata, or the server's refusal to list them. */
async function list(fleet: Fleet, api: string, resource: string) {
  const get = async <Reply>(path: string, query = {}, accept?: string) =>
    JSON.parse(await fleet.connection.requestText({ method: 'GET', path, query, accept })) as Reply;
  const found: V1ObjectMeta[] = [];
  try {
    // Anyone may ask what is served, but a list is forbidden even where there is no such kind.
    const { resources } = await get<{ resources: { name: string }[] }>(api);
    if (!resources.some(({ name }) => name === resource)) return found;
    const objects = fleet.each(resource, async ({ limit, _continue = '' }) => {
      const { items, metadata } = await get<{
        items: { metadata: V1ObjectMeta }[];
        metadata: { continue?: string };
      }>(`${api}/${resource}`, { limit: String(limit), continue: _continue }, METADATA_ONLY);
      return { items, metadata: { _continue: metadata.continue } };
    });
    for await (const { metadata } of objects) {
      // These are most of a NodeFeature's metadata, and there is one for each Node.
      delete metadata.managedFields;
      found.push(metadata);
    }
    return found;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 404 ? [] : error;
  }
}

/** Why the agent does not follow an object, if it does not. */
function obstacle({ states }: Survey, source: string, name?: string): string | undefined {
  const state = states.get(source);
  if (state === undefined || state === 'disabled') return 'no agent there has nfd.objects';
  if (state !== 'ok') return 'the agent cannot read them; see hostcaps status --problems';
  return states.has(`${source}:${name}`)
    ? 'the agent cannot evaluate them; see hostcaps status --problems'
    : undefined;
}

export async function findUnfollowed(fleet: Fleet, surveys: readonly Survey[]) {
  const byNode = groupBy(surveys, ({ comparison }) => comparison.name);

  async function search(
    [kind, api, resource]: [string, string, string],
    concerns: (object: V1ObjectMeta) => readonly Survey[],
    whyNot: (node: Survey, name?: string) => string | undefined,
  ): Promise<Unfollowed[]> {
    const objects = await list(fleet, api, resource);
    if (objects instanceof ApiError) {
      const nodes = surveys.filter((node) => whyNot(node)).map(({ comparison }) => comparison.name);
      return nodes.length > 0 ? [{ kind, names: [], nodes, why: objects.message }] : [];
    }
    const found = new Map<string, Record<'names' | 'nodes', Set<string>>>();
    for (const object of objects) {
      const name = qualifiedName(object);
      for (const node of concerns(object)) {
        const why = whyNot(node, name);
        if (!why) continue;
        const group = found.get(why) ?? { names: new Set(), nodes: new Set() };
        found.set(why, group);
        group.names.add(name);
        group.nodes.add(node.comparison.name);
      }
    }
    return [...found].map(([why, { names, nodes }]) => ({
      kind,
      names: [...names],
      nodes: [...nodes],
      why,
    }));
  }

  const kinds = await Promise.all([
    search(
      ['NodeFeatureRule', API, 'nodefeaturerules'],
      () => surveys,
      (node, name) => obstacle(node, NFD_RULES, name),
    ),
    search(
      ['NodeFeature', API, 'nodefeatures'],
      ({ labels, annotations }) =>
        annotations?.[WORKER_ANNOTATION] === undefined
          ? (byNode.get(labels?.[NODE_NAME_LABEL] ?? '') ?? [])
          : [],
      (node, name) => obstacle(node, NFD_NODE_FEATURES, name),
    ),
    search(
      ['NodeFeatureRule', OPENSHIFT_API, 'nodefeaturerules'],
      () => surveys,
      () => 'the agent does not read the group nfd.openshift.io',
    ),
  ]);
  return kinds.flat();
}

export function warnOfUnfollowed(unfollowed: readonly Unfollowed[]): void {
  for (const { kind, names, nodes, why } of unfollowed)
    warn(
      names.length > 0
        ? `warning: without NFD, the ${kind}s ${abridged(names)} would not be followed on ${abridged(nodes)}: ${why}`
        : `warning: cannot tell whether there are ${kind}s that ${abridged(nodes)} would not follow: ${why}`,
    );
}
