import { isDeepStrictEqual } from 'node:util';
import type { V1Node } from '@kubernetes/client-node';
import type { Collection } from './collection.js';
import type { Mirror } from './list-and-watch.js';
import type { NodeClient, Sighting } from './node-client.js';
import { toNodeView, type NodeView } from './node-view.js';
import type { ObjectChange } from './watch-stream.js';

export class NodeMissingError extends Error {
  constructor(name: string) {
    super(`the Node ${name} is not registered`);
  }
}

/** The newest that we know of the Node, from reads, the watch and the replies to our writes. */
export class NodeMirror implements Mirror<V1Node> {
  readonly client: NodeClient;
  /** Called when something that the agent cares about changes; a kubelet's heartbeat is not that. */
  onChange: (() => void) | undefined;
  /** Counts those changes. */
  revision = 0;
  #latest: Sighting | undefined;

  constructor(client: NodeClient) {
    this.client = client;
  }

  get collection(): Collection<V1Node> {
    return this.client.collection;
  }

  get node(): NodeView | undefined {
    return this.#latest?.node;
  }

  requireNode(): NodeView {
    if (!this.node) throw new NodeMissingError(this.client.name);
    return this.node;
  }

  /** Returns the version to watch from. A read always counts: a restored etcd goes back in time. */
  async read(): Promise<string> {
    const sighting = await this.client.read();
    this.#replace(sighting);
    return sighting.resourceVersion;
  }

  apply({ object, isDeleted, resourceVersion }: ObjectChange<V1Node>): void {
    this.update({ node: isDeleted ? undefined : toNodeView(object), resourceVersion });
  }

  /** The watch can trail a read or a write, so an older sighting is dropped. */
  update(sighting: Sighting): void {
    if (!(Number(sighting.resourceVersion) <= Number(this.#latest?.resourceVersion)))
      this.#replace(sighting);
  }

  #replace(sighting: Sighting): void {
    const content = (node: NodeView | undefined) => node && { ...node, resourceVersion: '' };
    const changed = !this.#latest || !isDeepStrictEqual(content(this.node), content(sighting.node));
    this.#latest = sighting;
    if (!changed) return;
    this.revision++;
    this.onChange?.();
  }
}
