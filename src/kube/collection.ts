import type { Readable } from 'node:stream';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { Connection } from './connection.js';
import { readList } from './list-stream.js';

/** Takes the items of one list. */
export interface Collector<Item> {
  add(item: Item): void;
}

/** The objects of one resource that a selector picks. */
export class Collection<Item extends KubernetesObject> {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #selector: Record<string, string>;

  constructor(
    connection: Connection,
    path: string,
    selector: { fieldSelector?: string; labelSelector?: string } = {},
  ) {
    this.#connection = connection;
    this.#path = path;
    this.#selector = selector;
  }

  /**
   * Each try at the request gets a new collector. The server's cache may be a moment behind, which
   * a watch makes up for, and it spares etcd a scan of every object for one label.
   */
  list<Into extends Collector<Item>>(
    newCollector: () => Into,
    { fromCache = false } = {},
  ): Promise<{ collected: Into; resourceVersion: string }> {
    const query = { ...this.#selector, ...(fromCache && { resourceVersion: '0' }) };
    return this.#connection.exchange({ path: this.#path, query }, async (response) => {
      const collected = newCollector();
      const resourceVersion = await readList(response.setEncoding('utf8'), (item) =>
        collected.add(item as Item),
      );
      return { collected, resourceVersion };
    });
  }

  /** With no `seconds`, the server ends it after half an hour or more. */
  openWatch(resourceVersion: string, seconds?: number): Promise<Readable> {
    const query = {
      ...this.#selector,
      watch: '1',
      allowWatchBookmarks: 'true',
      resourceVersion,
      ...(seconds && { timeoutSeconds: String(seconds) }),
    };
    return this.#connection.stream({ path: this.#path, query });
  }
}
