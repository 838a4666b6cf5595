import { ApiError } from '../kube/api-error.js';
import type { Collection } from '../kube/collection.js';
import type { Mirror } from '../kube/list-and-watch.js';
import type { ObjectChange } from '../kube/watch-stream.js';
import { ObjectSet } from '../nfd/cluster/object-set.js';
import { failedListing, needsSetUp, type NfdResource } from '../nfd/cluster/resources.js';
import type { NfdObject } from '../nfd/objects/readings.js';
import type { Reading } from '../probes/reading.js';

// How many lists in a row must fail before the Node's status says so. That takes a write from
// every agent and another to undo it, which a server that is starting or busy can least afford.
const FAILURES_TO_REPORT = 3;
const BUSY_REPLIES_TO_REPORT = 8;

export interface ObjectListener {
  /** With no reading the objects are pending: their keys are held, and nothing is reported. */
  onReading(reading: Reading | undefined): void;
  /** Whether the same server answers about the Node. If not, the fault is not the objects'. */
  isServerUp(): boolean;
}

/** The objects of one of NFD's resources. They stand while a watch is down, until a list fails too. */
export class ObjectMirror implements Mirror<NfdObject> {
  readonly collection: Collection<NfdObject>;
  readonly #resource: NfdResource;
  readonly #listener: ObjectListener;
  #objects = new ObjectSet();
  #reading: Reading | undefined;
  #hasListed = false;
  #failures = 0;

  constructor(collection: Collection<NfdObject>, resource: NfdResource, listener: ObjectListener) {
    this.collection = collection;
    this.#resource = resource;
    this.#listener = listener;
  }

  async read(): Promise<string> {
    const { collected, resourceVersion } = await this.collection
      .list(() => new ObjectSet(this.#objects), { fromCache: true })
      .catch((error: unknown) => {
        this.#noteFailure(error);
        throw error;
      });
    [this.#objects, this.#hasListed, this.#failures] = [collected, true, 0];
    this.#publish(collected.takeReading());
    return resourceVersion;
  }

  apply({ object, isDeleted }: ObjectChange<NfdObject>): void {
    if (isDeleted) this.#objects.delete(object);
    else this.#objects.add(object);
    this.#publish(this.#objects.takeReading());
    if (this.#objects.hasRoomAgain)
      throw new Error('objects that were left out must be read again');
  }

  #noteFailure(error: unknown): void {
    this.#failures = this.#listener.isServerUp() ? this.#failures + 1 : 0;
    const isBusy = error instanceof ApiError && error.status === 429;
    // A server that is starting can deny a right or a resource that it had, so only a first list counts at once.
    const isCertain = needsSetUp(error) && !this.#hasListed;
    const failed = failedListing(this.#resource, error);
    if (isCertain || this.#failures >= (isBusy ? BUSY_REPLIES_TO_REPORT : FAILURES_TO_REPORT))
      this.#publish(failed.error === this.#reading?.error ? this.#reading : failed);
    else this.#publish(undefined);
  }

  #publish(reading: Reading | undefined): void {
    if (reading !== this.#reading) this.#listener.onReading((this.#reading = reading));
  }
}
