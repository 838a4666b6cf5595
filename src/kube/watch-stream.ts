import type { Readable } from 'node:stream';
import type { KubernetesObject, V1Status } from '@kubernetes/client-node';
import { ApiError } from './api-error.js';
import { requireObjectSize } from './list-stream.js';

export interface ObjectChange<Item> {
  object: Item;
  isDeleted: boolean;
  resourceVersion: string;
}

type WatchEvent<Item> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Item }
  | { type: 'ERROR'; object: V1Status };

/** Reads a watch until it ends or goes silent, and returns the version to resume from. */
export async function readWatch<Item extends KubernetesObject>(
  stream: Readable,
  from: string,
  onChange: (change: ObjectChange<Item>) => void,
  silenceLimit: number,
): Promise<string> {
  // Only a new watch can tell a quiet cluster from a dead connection.
  const silent = new Error('silent');
  const silence = setTimeout(() => stream.destroy(silent), silenceLimit);
  let resourceVersion = from;
  let unfinished = '';
  try {
    for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
      silence.refresh();
      // Joining first would copy a large object once for each of its chunks.
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      requireObjectSize(unfinished.length);
      for (const line of lines) {
        const { type, object } = JSON.parse(line) as WatchEvent<Item>;
        if (type === 'ERROR') throw new ApiError(object.code ?? 500, object);
        resourceVersion = object.metadata?.resourceVersion ?? resourceVersion;
        if (type === 'BOOKMARK') continue;
        onChange({ object, isDeleted: type === 'DELETED', resourceVersion });
      }
    }
    return resourceVersion;
  } catch (error) {
    if (error !== silent) throw error;
    return resourceVersion;
  } finally {
    clearTimeout(silence);
  }
}
