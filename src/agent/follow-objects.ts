import type { Connection } from '../kube/connection.js';
import { listAndWatch, SILENCE_LIMIT_MS } from '../kube/list-and-watch.js';
import type { Log } from '../model/log.js';
import {
  collectionFor,
  NFD_RESOURCES,
  NO_OBJECTS,
  type NfdResource,
} from '../nfd/cluster/resources.js';
import type { Reading } from '../probes/reading.js';
import type { Vitals } from './health/vitals.js';
import { ObjectMirror } from './object-mirror.js';
import { Retry, type Pace } from './retry.js';
import type { Scheduler } from './scheduler.js';

/** Slower than the Node's: these lists are larger, every agent makes the same, and keys are held meanwhile. */
const PACE: Pace = { first: 1000, longest: 30_000, spread: 5000 };

export interface ObjectParts {
  connection: Connection;
  nodeName: string;
  scheduler: Scheduler;
  vitals: Vitals;
  log: Log;
}

/** Supplies NFD's objects until the signal aborts. Resolves when each kind has had its first try. */
export async function followObjects(parts: ObjectParts, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  await Promise.all(NFD_RESOURCES.map((resource) => followResource(resource, parts, signal)));
}

function followResource(
  resource: NfdResource,
  { connection, nodeName, scheduler, vitals, log }: ObjectParts,
  signal: AbortSignal,
): Promise<void> {
  signal.addEventListener('abort', () => scheduler.supply(resource.reading, undefined));
  return new Promise((tried) => {
    const onReading = (reading: Reading | undefined) => {
      if (!signal.aborted) scheduler.supply(resource.reading, reading);
      tried();
    };
    const collection = collectionFor(connection, resource, nodeName);
    if (!collection) return onReading(NO_OBJECTS);
    const retry = new Retry(`follow ${resource.kinds}`, log, PACE);
    const isServerUp = () => vitals.isWatching;
    void listAndWatch(new ObjectMirror(collection, resource, { onReading, isServerUp }), {
      signal,
      // Every agent hears the same last change, and they must not all renew together.
      silenceLimit: SILENCE_LIMIT_MS * (1 + Math.random() / 2),
      onHealthy: () => retry.succeeded(),
      onFailure(error) {
        tried();
        return retry.afterFailure(error);
      },
    });
  });
}
