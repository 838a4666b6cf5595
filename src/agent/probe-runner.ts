import { isDeepStrictEqual } from 'node:util';
import { now } from '../host/clock.js';
import { DirectoryWatch } from '../host/directory-watch.js';
import { Trail } from '../host/trail.js';
import { EventCounter, SETTLE_MS } from '../host/uevents.js';
import { ProbeCache } from '../probes/cache.js';
import type { Demand } from '../probes/demand.js';
import type { Probe, ProbeInput } from '../probes/probe.js';
import { takeReading, type Reading } from '../probes/reading.js';
import { hasSign } from '../probes/signs.js';
import { DeviceWatch, LOOK_INTERVAL_MS, type Follower } from './device-watch.js';
import { StandIn } from './stand-in.js';

const FIRST_RETRY_MS = 1000;
/** Lets a writer finish, and bounds how often a busy directory is read. */
const CHANGE_DELAY_MS = 5;
/** A probe runs at least this often, whatever its trail says. */
const LONGEST_TRUST_MS = 60 * 60_000;
/**
 * A trail needs a count of events that has stood still for a while. Reading again at this time after
 * the start gives one before the probes' code is dropped, so that an idle agent never compiles it again.
 */
const FIRST_TRAIL_AT = SETTLE_MS + 500;

/** One probe: when it is due, and what it last found. */
export class ProbeRunner {
  readonly probe: Probe;
  /** The same object for as long as the probe finds the same. */
  reading: Reading | undefined;
  /** When the last reading began or was last confirmed, and how long it took. */
  readAt = 0;
  took = 0;
  /** Which input gave the last good reading. */
  lastVia: string | undefined;
  /** When it must be read. */
  #readDueAt = 0;
  /** When it must be read unless its trail still holds. */
  #checkDueAt = Infinity;
  #trail: Trail | undefined;
  /** Cleared when a reading is asked for, which is some time before its trail begins. */
  #isTrailOutdated = false;
  running: { since: number; done: Promise<void> } | undefined;
  #cache = new ProbeCache();
  #demand: Demand;
  /** What was asked of the last reading. */
  #demandMet: Demand | undefined;
  #demandAnswered: Demand | undefined;
  readonly #watch: DirectoryWatch;
  readonly #wake: () => void;
  readonly #follower: Follower;
  #devices: DeviceWatch | undefined;
  readonly #standIn: StandIn;
  #failures = 0;

  /** `wake` is called when there is a new reading, or the probe has fallen due early. */
  constructor(probe: Probe, demand: Demand, wake: () => void) {
    this.probe = probe;
    this.#demand = demand;
    this.#wake = wake;
    const onChange = () => {
      if (this.readBy(now() + CHANGE_DELAY_MS)) wake();
    };
    this.#watch = new DirectoryWatch(onChange);
    this.#follower = {
      probe: probe.name,
      facts: () => this.reading?.facts,
      demand: () => this.#demand,
      onChange,
    };
    this.#standIn = new StandIn(probe);
  }

  /** Makes the probe due at once, if that is not what was asked of it before. */
  ask(demand: Demand): void {
    if (this.isAsked(this.probe, demand)) return;
    [this.#demand, this.#cache] = [demand, new ProbeCache()];
    this.readBy(0);
  }

  isAsked(probe: Probe, demand: Demand): boolean {
    return probe === this.probe && isDeepStrictEqual(demand, this.#demand);
  }

  /** Whether its reading has all that is asked of it now. */
  get isCurrent(): boolean {
    return this.#demandAnswered === this.#demand;
  }

  get dueAt(): number {
    return Math.min(this.#readDueAt, this.#checkDueAt);
  }

  /** Returns whether that is sooner than it was due. */
  readBy(time: number): boolean {
    const isSooner = time < this.dueAt;
    this.#readDueAt = Math.min(time, this.#readDueAt);
    return isSooner;
  }

  /** The next interval reads it, since something other than the host's files has changed. */
  forgetTrail(): void {
    this.#isTrailOutdated = true;
  }

  /** Lets the last reading stand for another interval if nothing that it read has changed. */
  confirm(holds: (trail: Trail) => boolean, interval: number): boolean {
    const time = now();
    if (this.#readDueAt <= time) return false;
    const trail = this.#isTrailOutdated ? undefined : this.#trail;
    if (!this.#isFinal && !(trail && holds(trail))) return false;
    [this.readAt, this.#checkDueAt] = [time, nextOnGrid(interval)];
    return true;
  }

  start(
    input: Promise<Omit<ProbeInput, 'remember' | 'readAgain' | 'demand'>>,
    interval: number,
  ): void {
    const since = now();
    [this.#readDueAt, this.#checkDueAt] = [Infinity, Infinity];
    this.#isTrailOutdated = false;
    const done = input
      .then(async (given) => {
        if (interval > LOOK_INTERVAL_MS && hasSign(this.probe.name)) {
          this.#devices = DeviceWatch.of(given.host);
          await this.#devices.follow(this.#follower, given.host);
        }
        // The first reading leaves none, since the first write waits for it.
        this.#trail =
          this.reading &&
          new Trail(this.probe.readsAnyPath ? undefined : await EventCounter.of(given.host));
        const host = this.#trail ? given.host.leaving(this.#trail) : given.host;
        return this.#standIn.apply(await this.#read({ ...given, host }), given);
      })
      .then((reading) => {
        this.#record(reading, interval);
        this.#demandAnswered = this.#demandMet;
        [this.readAt, this.took, this.running] = [since, now() - since, undefined];
        this.#wake();
      });
    this.running = { since, done };
  }

  stop(): void {
    this.#watch.close();
    this.#devices?.forget(this.#follower);
  }

  get #isFinal(): boolean {
    return (
      Boolean(this.probe.readOnce) &&
      this.reading?.state === 'ok' &&
      this.#demandMet === this.#demand
    );
  }

  async #read(input: Omit<ProbeInput, 'remember' | 'readAgain' | 'demand'>): Promise<Reading> {
    const demand = this.#demand;
    if (this.reading && this.#isFinal) return this.reading;
    this.#demandMet = demand;
    const readAgain: ProbeInput['readAgain'] = ({ onChangeIn, at = Infinity }) => {
      // The time of day can step, so each interval works out anew when that is.
      if (at < Infinity) this.forgetTrail();
      // If the system refuses a watch, each interval asks again.
      if (onChangeIn && !this.#watch.follow(onChangeIn)) this.forgetTrail();
      this.readBy(now() + at - Date.now());
    };
    return takeReading(this.probe, {
      ...input,
      demand,
      readAgain,
      remember: this.#cache.nextRound(),
    });
  }

  #record(reading: Reading, interval: number): void {
    if (!isDeepStrictEqual(reading, this.reading)) this.reading = reading;
    if (reading.state === 'ok' && reading.facts) this.lastVia = this.probe.via?.(reading.facts);

    this.#failures = reading.state === 'failed' ? this.#failures + 1 : 0;
    if (this.#failures > 0) {
      this.forgetTrail();
      this.readBy(now() + FIRST_RETRY_MS * 2 ** (this.#failures - 1));
    }
    if (reading.state === 'ok') this.readBy(this.#standIn.until ?? Infinity);
    this.readBy(nextOnGrid(interval, Math.max(LONGEST_TRUST_MS - interval, 0)));
    this.#checkDueAt = Math.min(
      nextOnGrid(interval),
      now() < FIRST_TRAIL_AT ? FIRST_TRAIL_AT : Infinity,
    );
  }
}

/** Probes fall due together, on a grid, so that an idle agent wakes once an interval. */
function nextOnGrid(interval: number, delay = 0): number {
  return (Math.floor((now() + delay) / interval) + 1) * interval;
}
