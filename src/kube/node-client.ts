import type { CoreV1Event, V1Node } from '@kubernetes/client-node';
import { TAINT_RECORD_ID } from '../model/entries.js';
import { FIELD_MANAGER } from '../model/keys.js';
import { printable } from '../model/text.js';
import { Collection } from './collection.js';
import type { Connection } from './connection.js';
import {
  applicationOf,
  removalOf,
  specPatchOf,
  type NodePatch,
  type NodeWrite,
  type SpecChange,
} from './node-patches.js';
import { toNodeView, type NodeView } from './node-view.js';

const MAX_EVENT_MESSAGE_LENGTH = 1024;

/** The Node at one version of the cluster. */
export interface Sighting {
  /** Undefined while it is not registered. */
  node: NodeView | undefined;
  resourceVersion: string;
}

/** Every request that the agent makes about its one Node. */
export class NodeClient {
  readonly name: string;
  /** Holds this Node alone. */
  readonly collection: Collection<V1Node>;
  readonly #connection: Connection;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.name = name;
    this.collection = new Collection(connection, '/api/v1/nodes', {
      fieldSelector: `metadata.name=${name}`,
    });
  }

  /** A list, because it gives a version to watch from even when the Node is missing. */
  async read(): Promise<Sighting> {
    const { collected, resourceVersion } = await this.collection.list(() => new Set<V1Node>());
    const [node] = collected;
    return { node: node && toNodeView(node), resourceVersion };
  }

  /**
   * Writes through nodes/status, which cannot create a Node or change its spec. The version makes
   * the server reject a plan that is out of date, so forcing takes only what the planner chose to.
   */
  async write(node: NodeView, write: NodeWrite, { dryRun = false } = {}): Promise<NodeView> {
    const patch = (
      current: NodeView,
      type: string,
      { metadata, status }: NodePatch,
      query = {},
    ) => {
      const { name, uid, resourceVersion } = current;
      const guard = { name, uid, resourceVersion: dryRun ? undefined : resourceVersion };
      const body = { apiVersion: 'v1', kind: 'Node', metadata: { ...guard, ...metadata }, status };
      return this.#patch('/status', type, body, { ...query, ...(dryRun && { dryRun: 'All' }) });
    };
    // The patch of the taints is a manager of their record too, so an apply cannot remove that.
    const dropsRecord = node.taintRecord !== undefined && write.taintRecord === undefined;
    const evictions = dropsRecord ? [...write.evictions, TAINT_RECORD_ID] : write.evictions;
    // First, so that the status still lists these entries if we are stopped in between.
    const evicted =
      evictions.length > 0
        ? await patch(node, 'strategic-merge-patch+json', removalOf(evictions))
        : node;
    return patch(evicted, 'apply-patch+yaml', applicationOf(write, node), { force: 'true' });
  }

  /** Taints are one list with one owner, so an apply would drop everyone else's. */
  editSpec(
    node: NodeView,
    changes: readonly SpecChange[],
    { dryRun = false } = {},
  ): Promise<NodeView> {
    const body = specPatchOf(changes, node);
    return this.#patch('', 'merge-patch+json', body, dryRun ? { dryRun: 'All' } : {});
  }

  /** Changes another writer's annotations without applying them. Null removes one. */
  editAnnotations(
    { resourceVersion }: NodeView,
    annotations: Record<string, string | null>,
    { dryRun = false } = {},
  ): Promise<NodeView> {
    const body = { metadata: { resourceVersion, annotations } };
    return this.#patch('/status', 'merge-patch+json', body, dryRun ? { dryRun: 'All' } : {});
  }

  async #patch(
    subresource: string,
    type: string,
    body: object,
    query: Record<string, string>,
  ): Promise<NodeView> {
    const path = `/api/v1/nodes/${encodeURIComponent(this.name)}${subresource}`;
    const contentType = `application/${type}`;
    return toNodeView(
      await this.#connection.request<V1Node>({
        method: 'PATCH',
        path,
        query: { fieldManager: FIELD_MANAGER, ...query },
        contentType,
        body,
      }),
    );
  }

  /** A core/v1 Event, the only kind that a kubelet's credentials may create. */
  async createEvent(
    node: NodeView,
    reason: string,
    message: string,
    type = 'Warning',
  ): Promise<void> {
    const now = new Date();
    const event: CoreV1Event = {
      metadata: { generateName: 'hostcaps-' },
      involvedObject: { apiVersion: 'v1', kind: 'Node', name: node.name, uid: node.uid },
      type,
      reason,
      message: printable(message).slice(0, MAX_EVENT_MESSAGE_LENGTH),
      source: { component: 'hostcaps', host: node.name },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    await this.#connection.request({
      method: 'POST',
      path: '/api/v1/namespaces/default/events',
      body: event,
    });
  }
}
