import { readMountTable, type Mounts } from './mounts.js';
import { SYSTEM_CALLS, type Call } from './system-calls.js';

/** Entries here come and go only with a device event, apart from those below. */
const OF_DEVICES = /^\/sys(\/(devices|bus|class|block|module)(\/|$)|$)/;
/** An interface joins a bond or a bridge, or a frequency driver is switched on, with no event. */
const SILENT_ENTRY = /\/net\/[^/]+\/(master|upper_|lower_)|\/cpu0\/cpufreq$/;
/** These folders list an interface's members, and the RAID that a disk has joined. */
const SILENT_FOLDER = /\/net\/[^/]+$|\/holders$/;
/** Apart from its totals it changes all the time, and no probe reads the rest. */
const MEMINFO = /\/(proc|system\/node\/node\d+)\/meminfo$/;

/** The kernel's count of device events. */
interface Counter {
  read(): string | undefined;
  readIfSettled(): string | undefined;
}

interface Step {
  id: string;
  call: Call;
  outcome: string;
}

/**
 * The calls by which one reading looked at the host's files, and what they gave. While they give
 * the same, so would the probe, and making them again costs a fraction of running it.
 */
export class Trail {
  readonly #steps = new Map<string, Step>();
  readonly #counter: Counter | undefined;
  readonly #events: string | undefined;
  #restsOnDevices = false;
  #isSpoilt = false;
  /** A mount can change where any path leads, and raises no device event. */
  #mountTable: string | undefined;
  #mounts: Mounts | undefined;
  /** If the clock is set back past this, what had expired may be valid again. */
  readonly #timeOfDay = Date.now();

  /** With the kernel's counter, one look at it stands for every call about which devices exist. */
  constructor(counter: Counter | undefined) {
    this.#counter = counter;
    this.#events = counter?.readIfSettled();
  }

  /** Says that the reading rests on more than files, such as a socket's answer or the time. */
  spoil(): void {
    this.#isSpoilt = true;
    this.#steps.clear();
  }

  noteMounts(table: string, mounts: Mounts | undefined): void {
    [this.#mountTable, this.#mounts] = [table, mounts];
  }

  /** Makes the call and notes it. `onHost` is its path as the host names it. */
  follow<T>(call: Call, onHost: string, make: () => T): T {
    try {
      const result = make();
      this.#note(call, onHost, Buffer.isBuffer(result), () => describe(call[1], result));
      return result;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.#note(call, onHost, code !== 'ENOENT', () => describeFailure(error));
      throw error;
    }
  }

  #note(call: Call, onHost: string, isContent: boolean, outcome: () => string): void {
    // Asking a remote mount again could block.
    if (this.#mounts?.remoteHolding(call[1]) !== undefined) this.spoil();
    if (this.#isSpoilt) return;
    if (this.#counter && !isContent && isAboutDevices(call, onHost)) {
      this.#restsOnDevices = true;
      if (this.#events === undefined) this.spoil();
      return;
    }
    const [id, now] = [call.join(), outcome()];
    // A file that changed during the reading has no one outcome to compare with.
    if ((this.#steps.get(id)?.outcome ?? now) !== now) this.spoil();
    else this.#steps.set(id, { id, call, outcome: now });
  }

  /** Gives a test of whether a trail still holds. What several trails share is asked once. */
  static checker(): (trail: Trail) => boolean {
    let mountTable: string | undefined;
    const outcomes = new Map<string, string>();
    return (trail) => {
      if (trail.#isSpoilt || Date.now() < trail.#timeOfDay) return false;
      if (trail.#mountTable !== (mountTable ??= readMountTable())) return false;
      if (trail.#restsOnDevices && trail.#counter?.read() !== trail.#events) return false;
      for (const { id, call, outcome } of trail.#steps.values()) {
        if (!outcomes.has(id)) outcomes.set(id, outcomeOf(call));
        if (outcomes.get(id) !== outcome) return false;
      }
      return true;
    };
  }
}

function isAboutDevices([name]: Call, onHost: string): boolean {
  if (SILENT_ENTRY.test(onHost) || (name === 'readdir' && SILENT_FOLDER.test(onHost))) return false;
  return OF_DEVICES.test(onHost);
}

function outcomeOf(call: Call): string {
  try {
    return describe(call[1], SYSTEM_CALLS[call[0]](call[1], call[2]));
  } catch (error) {
    return describeFailure(error);
  }
}

function describe(file: string, result: unknown): string {
  if (!Buffer.isBuffer(result)) return JSON.stringify([result]);
  const text = result.toString('latin1');
  return `=${MEMINFO.test(file) ? text.match(/^.*(Mem|Swap)Total:.*/gim)?.join() : text}`;
}

function describeFailure(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return `!${code ?? message}`;
}
