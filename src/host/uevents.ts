// https://docs.kernel.org/admin-guide/abi-testing.html (sysfs-kernel)
import fs from 'node:fs';
import type { HostFiles } from './files.js';

const COUNTER = '/sys/kernel/uevent_seqnum';
const SYSFS_MAGIC = 0x62656572;

/** The kernel's count of device events. While it stands still, no device or module has come or gone. */
export class EventCounter {
  readonly #file: string;
  readonly #buffer = Buffer.alloc(32);
  #descriptor: number | undefined;

  /** Undefined for a copy of /sys, whose count follows nothing. */
  static of(files: HostFiles): EventCounter | undefined {
    return files.fileSystemType(COUNTER) === SYSFS_MAGIC
      ? new EventCounter(files.locate(COUNTER))
      : undefined;
  }

  constructor(file: string) {
    this.#file = file;
  }

  /** Undefined if it cannot be read. The file stays open, since an idle agent does little else. */
  read(): string | undefined {
    try {
      this.#descriptor ??= fs.openSync(this.#file, 'r');
      const length = fs.readSync(this.#descriptor, this.#buffer, 0, this.#buffer.length, 0);
      return this.#buffer.toString('latin1', 0, length);
    } catch {
      return undefined;
    }
  }
}
