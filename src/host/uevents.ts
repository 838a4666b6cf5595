// https://docs.kernel.org/admin-guide/abi-testing.html (sysfs-kernel)
import fs from 'node:fs';
import { now } from './clock.js';
import type { Host } from './host.js';

const COUNTER = '/sys/kernel/uevent_seqnum';
const SYSFS_MAGIC = 0x62656572;
/** A driver may add a device's files for a moment after its event. */
export const SETTLE_MS = 5000;

const counters = new Map<string, Promise<EventCounter | undefined>>();

/** The kernel's count of device events. While it stands still, no device or module has come or gone. */
export class EventCounter {
  readonly #file: string;
  readonly #buffer = Buffer.alloc(32);
  #descriptor: number | undefined;
  #last: { count: string; since: number } | undefined;

  /** Undefined for a copy of /sys, whose count follows nothing. */
  static of(host: Host): Promise<EventCounter | undefined> {
    const counter =
      counters.get(host.files.root) ??
      host
        .withoutBlocking(({ files }) =>
          files.fileSystemType(COUNTER) === SYSFS_MAGIC
            ? new EventCounter(files.locate(COUNTER))
            : undefined,
        )
        .catch(() => undefined);
    counters.set(host.files.root, counter);
    return counter;
  }

  constructor(file: string) {
    this.#file = file;
  }

  /** Undefined if it cannot be read. The file stays open, since an idle agent does little else. */
  read(): string | undefined {
    try {
      this.#descriptor ??= fs.openSync(this.#file, 'r');
      const length = fs.readSync(this.#descriptor, this.#buffer, 0, this.#buffer.length, 0);
      const count = this.#buffer.toString('latin1', 0, length);
      if (count !== this.#last?.count) this.#last = { count, since: now() };
      return count;
    } catch {
      return undefined;
    }
  }

  /** Undefined also if the count has changed within the last few seconds, or may have. */
  readIfSettled(): string | undefined {
    const count = this.read();
    return this.#last && now() - this.#last.since >= SETTLE_MS ? count : undefined;
  }
}
