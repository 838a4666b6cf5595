import { sleep } from '../../host/clock.js';
import { ApiError } from '../../kube/api-error.js';
import type { Collection } from '../../kube/collection.js';
import type { Connection } from '../../kube/connection.js';
import { ObjectSet } from '../../nfd/cluster/object-set.js';
import {
  collectionFor,
  failedListing,
  NFD_RESOURCES,
  NO_OBJECTS,
} from '../../nfd/cluster/resources.js';
import type { NfdObject } from '../../nfd/objects/readings.js';
import type { HostFacts, Reading } from '../../probes/reading.js';

// The server says "too many requests" while it fills its cache, which the first list of a resource starts.
const TRIES_WHILE_BUSY = 5;
const BUSY_WAIT_MS = 1000;

/** NFD's objects as this Node's agent would have them. A kind that cannot be listed is unknown. */
export async function readClusterObjects(
  connection: Connection,
  nodeName: string,
): Promise<HostFacts> {
  const readings = NFD_RESOURCES.map(async (resource) => {
    const collection = collectionFor(connection, resource, nodeName);
    const reading = collection
      ? await listOnce(collection).catch((error: unknown) => failedListing(resource, error))
      : NO_OBJECTS;
    return [resource.reading, reading] as const;
  });
  return new Map(await Promise.all(readings));
}

/** Not from the server's cache, since no watch follows and `--once` removes with no grace. */
async function listOnce(collection: Collection<NfdObject>): Promise<Reading> {
  for (let tries = 1; ; tries++) {
    try {
      return (await collection.list(() => new ObjectSet())).collected.takeReading();
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 429) || tries === TRIES_WHILE_BUSY)
        throw error;
      await sleep(BUSY_WAIT_MS);
    }
  }
}
