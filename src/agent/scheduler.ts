import type { Config } from '../config/config.js';
import { now, waitUntil } from '../host/clock.js';
import { Host } from '../host/host.js';
import { readMachineIds } from '../host/identity.js';
import type { NodeView } from '../kube/node-view.js';
import type { MachineIds } from '../model/node.js';
import { nodeContextFor } from '../plan/node-context.js';
import type { Membership } from '../plan/pools.js';
import { configInPools, probesToRead } from '../plan/probing.js';
import type { ProbeSettings } from '../probes/read-host.js';
import { soundFacts, type HostFacts, type Reading } from '../probes/reading.js';
import { ProbeRunner } from './probe-runner.js';

/** How long a write waits for a slow probe. Usually all answer by then, and one write does. */
const SETTLE_MS = 100;

/** Runs each probe that the config needs on its own schedule, and keeps the latest readings. */
export class Scheduler {
  /** Called when there is something new to act on. */
  onChange: (() => void) | undefined;
  config: Config;
  readonly #settings: ProbeSettings;
  #runners: ProbeRunner[] = [];
  /** The readings that come from the cluster and not from a probe. */
  readonly #supplied = new Map<string, Reading>();
  /** From the last plan under this config. */
  #pools: readonly Membership[] | undefined;
  #node: NodeView | undefined;
  #nodeFingerprint: string | undefined;

  constructor(settings: ProbeSettings, config: Config) {
    this.#settings = settings;
    this.config = config;
    this.reconfigure(config);
  }

  /** Every probe is read again under the new config. */
  reconfigure(config: Config): void {
    [this.config, this.#pools] = [config, undefined];
    this.#arrange();
    this.readAgainBy(now());
    this.onChange?.();
  }

  /** Takes a reading of the cluster's objects. With none, it is pending again. */
  supply(name: string, reading: Reading | undefined): void {
    if (reading) this.#supplied.set(name, reading);
    else this.#supplied.delete(name);
    this.#arrange();
    this.onChange?.();
  }

  /** Returns whether some probe has to be read for the pools that the Node turns out to be in. */
  follow(pools: readonly Membership[]): boolean {
    if (this.config.pools.length === 0) return false;
    const dueBefore = new Set(this.#runners.filter(({ dueAt }) => dueAt === 0));
    this.#pools = pools;
    this.#arrange();
    return this.#runners.some((runner) => runner.dueAt === 0 && !dueBefore.has(runner));
  }

  get facts(): HostFacts {
    const facts = new Map(this.#supplied);
    for (const { probe, reading } of this.#runners) if (reading) facts.set(probe.name, reading);
    return facts;
  }

  /** How long each probe's last reading took, in milliseconds. */
  get durations(): ReadonlyMap<string, number> {
    return new Map(this.#runners.map(({ probe, took }) => [probe.name, took]));
  }

  /** The time since which every probe that answers has been read. */
  get readAt(): number {
    const sound = this.#runners.filter(({ reading }) => reading?.state === 'ok');
    return Math.min(now(), ...sound.map(({ readAt }) => readAt));
  }

  get nextDue(): number {
    return Math.min(...this.#ready().map(({ dueAt }) => dueAt));
  }

  readMachineIds(): Promise<MachineIds> {
    return readMachineIds(new Host(this.#settings.host));
  }

  /** The probes that ask the Node wait for this, and run again when the kubelet's report changes. */
  observe(node: NodeView): void {
    this.#node = node;
    const fingerprint = JSON.stringify([node.uid, node.kubelet]);
    if (fingerprint === this.#nodeFingerprint) return;
    this.#nodeFingerprint = fingerprint;
    for (const runner of this.#runners) if (runner.probe.usesNode) runner.readBy(0);
  }

  readAgainBy(time: number): void {
    for (const runner of this.#runners) if (runner.readAt < time) runner.readBy(time);
  }

  startDue(): void {
    const time = now();
    let host: Host | undefined;
    for (const runner of this.#ready()) {
      if (runner.dueAt > time) continue;
      host ??= new Host(this.#settings.host);
      runner.start(this.#inputFor(runner, host), this.config.interval);
      // These come later in the list, and wait for it.
      for (const other of this.#runners)
        if (other.probe.needs?.includes(runner.probe.name)) other.readBy(0);
    }
  }

  /** Resolves when every running probe has answered or has had its moment. */
  async settled(): Promise<void> {
    const running = this.#runners.flatMap((runner) => runner.running ?? []);
    if (running.length === 0) return;
    const deadline = Math.max(...running.map(({ since }) => since)) + SETTLE_MS;
    const fresh = running.filter(({ since }) => since + SETTLE_MS > now());
    await waitUntil(deadline, Promise.all(fresh.map(({ done }) => done)));
  }

  /** Keeps a runner for each probe that is needed now, and for no other. */
  #arrange(): void {
    const earlier = this.#runners;
    const config = configInPools(this.config, this.#supplied, this.#pools);
    this.#runners = probesToRead(config, this.#supplied).map(({ probe, demand }) => {
      const runner = earlier.find((each) => each.probe === probe);
      runner?.ask(demand);
      return runner ?? new ProbeRunner(probe, demand, () => this.onChange?.());
    });
    for (const runner of earlier) if (!this.#runners.includes(runner)) runner.stop();
  }

  #ready(): ProbeRunner[] {
    return this.#runners.filter(
      ({ probe, running }) => !running && (this.#node || !probe.usesNode),
    );
  }

  async #inputFor({ probe, lastVia }: ProbeRunner, host: Host) {
    const needed = this.#runners.filter((runner) => probe.needs?.includes(runner.probe.name));
    if (needed.length > 0)
      await Promise.all(needed.flatMap((runner) => runner.running?.done ?? []));
    const node = probe.usesNode && this.#node ? nodeContextFor(probe, this.#node) : undefined;
    return {
      host,
      options: this.#settings.options,
      // The annotation can be lost while the agent runs.
      node: node && { ...node, lastVia: node.lastVia ?? lastVia },
      factsOf: (name: string) =>
        soundFacts(needed.find((runner) => runner.probe.name === name)?.reading),
    };
  }
}
