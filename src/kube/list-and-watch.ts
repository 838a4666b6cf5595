import { addAbortSignal } from 'node:stream';
import type { KubernetesObject } from '@kubernetes/client-node';
import { ApiError } from './api-error.js';
import type { Collection } from './collection.js';
import { readWatch, type ObjectChange } from './watch-stream.js';

/** A watch that ends sooner than this counts as a failure, so that nothing can make us spin. */
const HEALTHY_WATCH_MS = 5000;
// The server sends a bookmark about once a minute, but not while no object of the resource changes.
export const SILENCE_LIMIT_MS = 100_000;
/**
 * A watch that we give up on costs its connection, and a new one needs a TLS handshake. So while a
 * collection is quiet, the server is asked to end each watch first, until this many in a row had news.
 */
const SHORT_WATCHES = 3;
const SHORT_WATCH_SHARE = 0.95;

/** Our copy of a collection. */
export interface Mirror<Item extends KubernetesObject> {
  readonly collection: Collection<Item>;
  /** Lists the collection in place of what it holds, and returns the version to watch from. */
  read(): Promise<string>;
  /** If this throws, the collection is listed again. */
  apply(change: ObjectChange<Item>): void;
}

export interface Following {
  /** The version at which the mirror was read, if it has been. */
  from?: string;
  silenceLimit?: number;
  signal?: AbortSignal;
  onOpen?(): void;
  /** A watch has been open for long enough to trust. */
  onHealthy(): void;
  /** Resolves when it is time to try again. */
  onFailure(error: unknown): Promise<void>;
}

/** Keeps the mirror current until the signal, if there is one, aborts. */
export async function listAndWatch<Item extends KubernetesObject>(
  mirror: Mirror<Item>,
  following: Following,
): Promise<void> {
  const { signal, silenceLimit = SILENCE_LIMIT_MS } = following;
  let resourceVersion = following.from;
  let shortWatchesLeft = SHORT_WATCHES;
  const isStopped = () => signal?.aborted ?? false;
  while (!isStopped()) {
    const watch = { hasLasted: false };
    let healthy: NodeJS.Timeout | undefined;
    try {
      resourceVersion ??= await mirror.read();
      const from: string = resourceVersion;
      const seconds = Math.floor((silenceLimit * SHORT_WATCH_SHARE) / 1000);
      const stream = await mirror.collection.openWatch(
        from,
        shortWatchesLeft > 0 ? seconds : undefined,
      );
      if (signal) addAbortSignal(signal, stream);
      following.onOpen?.();
      healthy = setTimeout(() => {
        watch.hasLasted = true;
        following.onHealthy();
      }, HEALTHY_WATCH_MS);
      const apply = (change: ObjectChange<Item>) => mirror.apply(change);
      resourceVersion = await readWatch(stream, from, apply, silenceLimit);
      shortWatchesLeft = resourceVersion === from ? SHORT_WATCHES : shortWatchesLeft - 1;
      if (!watch.hasLasted) throw new Error('the server ended the watch at once');
    } catch (error) {
      clearTimeout(healthy);
      // A restored etcd goes back in time, and a watch from a later version would miss changes.
      resourceVersion = undefined;
      const isRoutineExpiry = error instanceof ApiError && error.status === 410 && watch.hasLasted;
      if (!isRoutineExpiry && !isStopped()) await following.onFailure(error);
    }
  }
}
