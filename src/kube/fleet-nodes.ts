import type { V1Node } from '@kubernetes/client-node';
import { isStale } from './api-error.js';
import { toNodeView, type NodeView } from './node-view.js';
import type { Fleet } from './fleet.js';
import type { Row } from './table.js';

const NODES_PATH = '/api/v1/nodes';
// A third of the bytes, where the status is not needed.
const METADATA_ONLY =
  'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const MAX_ASKED_BY_NAME = 20;
const CONCURRENT_WRITES = 8;
const MAX_STALE_WRITES = 5;

export interface NodeSelection {
  names?: readonly string[];
  selector?: string;
}

/** For so few Nodes, a request about each costs less than a list of the whole fleet. */
export function isFewByName({ names = [] }: NodeSelection): boolean {
  return names.length > 0 && names.length <= MAX_ASKED_BY_NAME;
}

export interface FleetNode {
  name: string;
  /** The server's own JSON, in which times are text. */
  raw: V1Node;
  /** The release that its kubelet names. A list of metadata has it only `withKernel`. */
  kernel: string | undefined;
  /** Made when it is first used. */
  readonly view: NodeView;
}

function toFleetNode(raw: V1Node, kernel = raw.status?.nodeInfo?.kernelVersion): FleetNode {
  let view: NodeView | undefined;
  return {
    name: raw.metadata?.name ?? '',
    raw,
    kernel,
    get view() {
      return (view ??= toNodeView(raw));
    },
  };
}

/** Newer servers put the architecture after the release, and all write <unknown> for none. */
function nodeOfRow(row: Row): FleetNode {
  return toFleetNode(row.object, /^[^<\s]+/.exec(row.cell('Kernel-Version') ?? '')?.[0]);
}

const named = (name: string) => ({ fieldSelector: `metadata.name=${name}` });

export class NoNodesError extends Error {}

/** In the order of their names. Throws if a name or the selector matches no Node. */
export async function* eachNode(
  fleet: Fleet,
  { names, selector }: NodeSelection,
  { metadataOnly = false, withKernel = false } = {},
) {
  const accept = metadataOnly ? METADATA_ONLY : undefined;
  const matching = selector ? ` that matches ${selector}` : '';
  for (const name of names ? [...new Set(names)].toSorted() : [undefined]) {
    const query = { ...(selector && { labelSelector: selector }), ...(name && named(name)) };
    let found = false;
    const request = { path: NODES_PATH, query, accept };
    const listed =
      metadataOnly && withKernel
        ? fleet.eachRow('nodes', request, { withMetadata: true })
        : fleet.eachRaw<V1Node>('nodes', request);
    for await (const item of listed) {
      found = true;
      yield 'cell' in item ? nodeOfRow(item) : toFleetNode(item);
    }
    if (!found && (name ?? selector))
      throw new NoNodesError(`there is no Node${name ? ` ${name}` : ''}${matching}`);
  }
}

/** Keeps only what `summarise` gives, so that memory does not grow with the size of the Nodes. */
export async function mapNodes<Summary>(
  nodes: AsyncIterable<FleetNode>,
  summarise: (node: FleetNode) => Summary,
): Promise<Summary[]> {
  const summaries: Summary[] = [];
  for await (const node of nodes) summaries.push(summarise(node));
  return summaries;
}

/** Changes a few Nodes at a time. One that changed meanwhile is read and tried again; one that fails stops no other. */
export async function changeNodes<Result>(
  fleet: Fleet,
  selection: NodeSelection,
  change: (node: FleetNode) => Promise<Result>,
) {
  // A misspelt name must stop the command before it has changed any Node.
  if (selection.names?.[1])
    await mapNodes(eachNode(fleet, selection, { metadataOnly: true }), () => {});
  const nodes = eachNode(fleet, selection);
  const results: Result[] = [];
  const failures: [node: string, error: unknown][] = [];
  const attempt = async (node: FleetNode, tries: number): Promise<void> => {
    try {
      results.push(await change(node));
    } catch (error) {
      if (!isStale(error) || tries >= MAX_STALE_WRITES) throw error;
      const { items } = await fleet.connection.request<{ items: V1Node[] }>({
        path: NODES_PATH,
        query: named(node.view.name),
      });
      if (items[0]) await attempt(toFleetNode(items[0]), tries + 1);
    }
  };
  const work = async () => {
    for (let next = await nodes.next(); !next.done; next = await nodes.next()) {
      const { name } = next.value.view;
      await attempt(next.value, 1).catch((error) => failures.push([name, error]));
      fleet.progress(`done ${results.length} nodes`);
    }
  };
  await Promise.all(Array.from({ length: CONCURRENT_WRITES }, work));
  return { results, failures };
}
