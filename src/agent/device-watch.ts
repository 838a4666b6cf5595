import type { Host } from '../host/host.js';
import { EventCounter } from '../host/uevents.js';
import type { Demand } from '../probes/demand.js';
import { signReader } from '../probes/signs.js';

/** A change must reach the Node within 10 s, and each look costs an idle agent a wake-up. */
export const LOOK_INTERVAL_MS = 7500;

export interface Follower {
  probe: string;
  facts: () => object | undefined;
  demand: () => Demand;
  onChange: () => void;
}

interface Seen {
  /** Undefined until the first event, so that a start reads none. */
  sign: string | undefined;
  /** The kernel's count of events before the sign was read. */
  events: string | undefined;
  /** The sign changed at the last look. Links and speeds may follow with no event. */
  isSettling: boolean;
}

const watches = new Map<string, DeviceWatch>();

/** Tells probes between their readings that a device or a driver has come or gone. /sys sends no notice. */
export class DeviceWatch {
  readonly #host: Host;
  readonly #seen = new Map<Follower, Seen>();
  #counter: EventCounter | undefined;
  #isLooking = false;
  /** The count of events at a look that found every sign current. */
  #calmAt: string | undefined;

  /** Probes share one, so that the agent wakes once for all of them. */
  static of(host: Host): DeviceWatch {
    const watch = watches.get(host.files.root) ?? new DeviceWatch(host);
    watches.set(host.files.root, watch);
    return watch;
  }

  constructor(host: Host) {
    this.#host = host;
    setInterval(() => this.#look(), LOOK_INTERVAL_MS).unref();
  }

  /** Call it before each reading. Later looks compare with the sign as it is now. */
  async follow(follower: Follower, host: Host): Promise<void> {
    this.#counter = await EventCounter.of(host);
    const [events, seen] = [this.#counter?.read(), this.#seen.get(follower)];
    if (seen && isCurrent(seen, events)) return;
    const [sign] = seen || events === undefined ? await readSigns(host, [follower]) : [];
    this.#seen.set(follower, { sign, events, isSettling: seen?.isSettling ?? false });
    this.#calmAt = undefined;
  }

  forget(follower: Follower): void {
    this.#seen.delete(follower);
  }

  #look(): void {
    if (this.#isLooking) return;
    const events = this.#counter?.read();
    if (events !== undefined && events === this.#calmAt) return;
    const stale: Follower[] = [];
    for (const [follower, seen] of this.#seen)
      if (seen.isSettling || !isCurrent(seen, events)) stale.push(follower);
    this.#calmAt = stale.length === 0 ? events : undefined;
    if (stale.length === 0) return;
    this.#isLooking = true;
    void this.#compare(stale, events).finally(() => (this.#isLooking = false));
  }

  async #compare(followers: Follower[], events: string | undefined): Promise<void> {
    const signs = await readSigns(this.#host.fresh(), followers);
    for (const [index, follower] of followers.entries()) {
      const [seen, sign = ''] = [this.#seen.get(follower), signs[index]];
      if (!seen) continue;
      const hasChanged = sign !== seen.sign;
      this.#seen.set(follower, { sign, events, isSettling: hasChanged });
      if (hasChanged || seen.isSettling) follower.onChange();
    }
  }
}

const isCurrent = (seen: Seen, events: string | undefined) =>
  events !== undefined && events === seen.events;

function readSigns(host: Host, followers: Follower[]): Promise<string[]> {
  return host.withoutBlocking(({ files }) => {
    const readSign = signReader(files);
    return followers.map(({ probe, facts, demand }) => readSign(probe, facts(), demand()));
  });
}
