import type { CoreV1Event, V1Node, V1NodeList } from '@kubernetes/client-node';
import { FIELD_MANAGER, STATUS_ANNOTATION } from '../labels/keys.js';
import type { Labels } from '../labels/types.js';
import type { Connection } from './connection.js';
import { toNodeView, type NodeView } from './node-view.js';

const MAX_EVENT_MESSAGE_LENGTH = 1024;

export interface NodeWrite {
  labels: Labels;
  evictions: readonly string[];
  status: string | undefined;
}

/** The Node at one version of the cluster. */
export interface Sighting {
  /** Undefined while it is not registered. */
  node: NodeView | undefined;
  resourceVersion: string;
}

/** Every request that the agent makes about its one Node. */
export class NodeClient {
  readonly name: string;
  readonly #connection: Connection;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.name = name;
  }

  /** A list, because it gives a version to watch from even when the Node is missing. */
  async read(): Promise<Sighting> {
    const { items, metadata } = await this.#connection.request<V1NodeList>(this.#selection());
    return {
      node: items[0] && toNodeView(items[0]),
      resourceVersion: metadata?.resourceVersion ?? '',
    };
  }

  openWatch(resourceVersion: string) {
    return this.#connection.stream(
      this.#selection({ watch: '1', allowWatchBookmarks: 'true', resourceVersion }),
    );
  }

  /**
   * Writes through nodes/status, which cannot create a Node or change its spec. The version makes
   * the server reject a plan that is out of date, so forcing takes only what the planner chose to.
   */
  async write(node: NodeView, write: NodeWrite, { dryRun = false } = {}): Promise<NodeView> {
    const patch = (current: NodeView, contentType: string, metadata: object, query = {}) =>
      this.#connection
        .request<V1Node>({
          method: 'PATCH',
          path: `/api/v1/nodes/${encodeURIComponent(this.name)}/status`,
          query: { fieldManager: FIELD_MANAGER, ...query, ...(dryRun && { dryRun: 'All' }) },
          contentType,
          body: {
            apiVersion: 'v1',
            kind: 'Node',
            metadata: {
              name: this.name,
              uid: current.uid,
              resourceVersion: dryRun ? undefined : current.resourceVersion,
              ...metadata,
            },
          },
        })
        .then(toNodeView);

    // First, so that the status still lists these keys if we are stopped in between.
    const nulls = Object.fromEntries(write.evictions.map((key) => [key, null]));
    const evicted =
      write.evictions.length > 0
        ? await patch(node, 'application/merge-patch+json', { labels: nulls })
        : node;
    const metadata = {
      labels: write.labels.size > 0 ? Object.fromEntries(write.labels) : undefined,
      annotations: write.status === undefined ? undefined : { [STATUS_ANNOTATION]: write.status },
    };
    return patch(evicted, 'application/apply-patch+yaml', metadata, { force: 'true' });
  }

  /** A core/v1 Event, the only kind that a kubelet's credentials may create. */
  async warn(node: NodeView, reason: string, message: string): Promise<void> {
    const now = new Date();
    const event: CoreV1Event = {
      metadata: { generateName: 'hostcaps-' },
      involvedObject: { apiVersion: 'v1', kind: 'Node', name: node.name, uid: node.uid },
      type: 'Warning',
      reason,
      message: message.slice(0, MAX_EVENT_MESSAGE_LENGTH),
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

  #selection(query?: Record<string, string>) {
    return {
      path: '/api/v1/nodes',
      query: { fieldSelector: `metadata.name=${this.name}`, ...query },
    };
  }
}
