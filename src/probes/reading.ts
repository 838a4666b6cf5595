import type { Evidence } from '../host/evidence.js';
import { withoutMacNames } from '../host/mac-names.js';
import { messageOf } from '../model/errors.js';
import type { SourceState } from '../model/source.js';
import { ProbeError, UnavailableError, type Probe, type ProbeInput } from './probe.js';

/** What one probe found at one moment. */
export interface Reading {
  state: SourceState;
  /** After a failure, these are the ones that are known all the same. */
  facts?: object;
  error?: string;
  /** Recorded only for `explain`. */
  evidence?: Evidence;
}

/** Each probe's reading, by its name. A probe that has not answered yet has none. */
export type HostFacts = ReadonlyMap<string, Reading>;

export const DISABLED: Reading = { state: 'disabled' };

export function unavailable(error: string): Reading {
  return { state: 'unavailable', error };
}

/** Compares by identity, since a reading is never changed in place. */
export function areSameReadings(a: HostFacts, b: HostFacts): boolean {
  return a.size === b.size && [...a].every(([name, reading]) => b.get(name) === reading);
}

export function takeReading(probe: Probe, input: ProbeInput): Promise<Reading> {
  return input.host.withoutBlocking((host) => {
    const remember: ProbeInput['remember'] = (key, read) =>
      input.remember(key, () => {
        const value = read();
        // A rejection is for the caller to see, and the attempt may end here.
        if (value instanceof Promise) value.catch(() => {});
        host.requireFinalAttempt();
        return value;
      });
    return attemptReading(probe, { ...input, host, remember });
  });
}

/** The one place that catches a probe's failure. */
async function attemptReading(probe: Probe, input: ProbeInput): Promise<Reading> {
  const { evidence } = input.host.files;
  try {
    return { state: 'ok', facts: await probe.read(input), evidence };
  } catch (error) {
    return {
      state: error instanceof UnavailableError ? 'unavailable' : 'failed',
      error: withoutMacNames(messageOf(error)),
      facts: error instanceof ProbeError ? (error as ProbeError).known : undefined,
      evidence,
    };
  }
}

export function soundFacts(reading: Reading | undefined): object | undefined {
  return reading?.state === 'ok' ? reading.facts : undefined;
}
