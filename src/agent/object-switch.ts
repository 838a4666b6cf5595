import { now, waitUntil } from '../host/clock.js';
import type { ObjectParts } from './follow-objects.js';

/** How long the first write waits for NFD's objects. Usually they come by then, and one write does. */
const FIRST_LIST_MS = 200;

/** Follows NFD's objects while the config asks for them. That code loads only then. */
export class ObjectSwitch {
  readonly #parts: ObjectParts;
  #following: AbortController | undefined;

  constructor(parts: ObjectParts) {
    this.#parts = parts;
  }

  /** Resolves when objects that are newly asked for have come, or have had their moment. */
  async matchConfig(): Promise<void> {
    if (!this.#parts.scheduler.config.nfdObjects) {
      this.#following?.abort();
      this.#following = undefined;
    } else if (!this.#following) {
      const { signal } = (this.#following = new AbortController());
      const { followObjects } = await import('./follow-objects.js');
      // Compiling many objects would use up the moment that a running probe has to answer in.
      await this.#parts.scheduler.settled();
      await waitUntil(now() + FIRST_LIST_MS, followObjects(this.#parts, signal));
    }
  }
}
