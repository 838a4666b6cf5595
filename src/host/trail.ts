import { Mounts } from './mounts.js';
import { SYSTEM_CALLS, type Call } from './system-calls.js';

/** Entries here come and go only with a device event, apart from an interface's links to others. */
const OF_DEVICES = /^\/sys(\/(devices|bus|class|block|module)(\/|$)|$)/;
const BETWEEN_INTERFACES = /\/net\/[^/]+\/(master|upper_|lower_)/;
const INTERFACE = /\/net\/[^/]+$/;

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
  /** Links are followed one by one only while some mount is remote. */
  #knowsMounts = true;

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

  noteUnfollowedLinks(): void {
    this.#knowsMounts = false;
  }

  /** Makes the call and notes it. `onHost` is its path as the host names it. */
  follow<T>(call: Call, onHost: string, make: () => T): T {
    try {
      const result = make();
      this.#note(call, onHost, call[0] === 'read', () => describe(call[1], result));
      return result;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.#note(call, onHost, code !== 'ENOENT', () => describeFailure(error));
      throw error;
    }
  }

  #note(call: Call, onHost: string, isContent: boolean, outcome: () => string): void {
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
    let table: { mounts: Mounts | undefined } | undefined;
    const outcomes = new Map<string, string>();
    return (trail) => {
      const { mounts } = (table ??= { mounts: Mounts.read() });
      if (trail.#isSpoilt || (mounts && !trail.#knowsMounts)) return false;
      if (trail.#restsOnDevices && trail.#counter?.read() !== trail.#events) return false;
      for (const { id, call, outcome } of trail.#steps.values()) {
        if (mounts?.remoteHolding(call[1]) !== undefined) return false;
        if (!outcomes.has(id)) outcomes.set(id, outcomeOf(call));
        if (outcomes.get(id) !== outcome) return false;
      }
      return true;
    };
  }
}

function isAboutDevices([name]: Call, onHost: string): boolean {
  if (BETWEEN_INTERFACES.test(onHost) || (name === 'readdir' && INTERFACE.test(onHost)))
    return false;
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
  // The rest of it changes all the time, and no probe reads that.
  return `=${file.endsWith('/meminfo') ? text.match(/^.*(Mem|Swap)Total:.*/gim)?.join() : text}`;
}

function describeFailure(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return `!${code ?? message}`;
}
