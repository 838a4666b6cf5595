import { now } from '../host/clock.js';
import type { Probe, ProbeInput } from '../probes/probe.js';
import { soundFacts, type Reading } from '../probes/reading.js';

/** How long a device may be away before it counts as gone. */
const MOMENT_MS = 30_000;

/** Gives the earlier facts for a moment, where a probe says that a change may be passing. */
export class StandIn {
  /** When the probe's own facts take over, if others stand in for them now. */
  until: number | undefined;
  readonly #probe: Probe;
  #given: object | undefined;

  constructor(probe: Probe) {
    this.#probe = probe;
  }

  apply(reading: Reading, input: Pick<ProbeInput, 'node' | 'factsOf'>): Reading {
    const facts = soundFacts(reading);
    if (!facts || !this.#probe.standIn) return reading;
    const isOver = this.until !== undefined && now() >= this.until;
    const other = isOver ? undefined : this.#probe.standIn(facts, this.#given, input);
    this.until = other && (this.until ?? now() + MOMENT_MS);
    this.#given = other ?? facts;
    return { ...reading, facts: this.#given };
  }
}
