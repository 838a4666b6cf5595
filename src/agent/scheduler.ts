import type { Config } from '../config/config.js';
import { now, waitUntil } from '../host/clock.js';
import { Host } from '../host/host.js';
import { readMachineIds } from '../host/identity.js';
import { Trail } from '../host/trail.js';
import type { NodeView } from '../kube/node-view.js';
import type { MachineIds } from '../model/node.js';
import { OBJECT_READINGS } from '../nfd/objects/readings.js';
import { nodeContextFor } from '../plan/node-context.js';
import type { Membership } from '../plan/pools.js';
import { configInPools, probesForReport, probesToRead } from '../plan/probing.js';
import type { ProbeOptions } from '../probes/probe.js';
import type { ProbeSettings } from '../probes/read-host.js';
import { soundFacts, type HostFacts, type Reading } from '../probes/reading.js';
import { ProbeRunner } from './probe-runner.js';

/** How long a write waits for a slow probe. Usually all answer by then, and one write does. */
const SETTLE_MS = 100;
/** How long a report waits for one. Without it, a restart would write the report twice. */
const REPORT_PATIENCE_MS = 30_000;
const UNANSWERED: Reading = { state: 'unavailable', error: 'it has not answered' };

/** Runs each probe that the config needs on its own schedule, and keeps the latest readings. */
export class Scheduler {
  /** Called when there is something new to act on. */
  onChange: (() => void) | undefined;
  config: Config;
  readonly #settings: ProbeSettings;
  #runners: ProbeRunner[] = [];
  /** Those that the Node depends on. The rest run only for the report. */
  #forNode: ProbeRunner[] = [];
  /** Until when the report waits for a probe, if reports are on. */
  #reportWaitsUntil: number | undefined;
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

  /** From now on, probes also read what a report holds, or no longer do. */
  readForReport(isOn: boolean): void {
    if (isOn === (this.#reportWaitsUntil !== undefined)) return;
    this.#reportWaitsUntil = isOn ? now() + REPORT_PATIENCE_MS : undefined;
    this.#arrange();
  }

  /** Undefined while a reading may yet come. One that was taken for another config counts as none. */
  get factsForReport(): HostFacts | undefined {
    const lacksObjects =
      this.config.nfdObjects && OBJECT_READINGS.some((name) => !this.#supplied.has(name));
    if (lacksObjects || this.#patienceEndsAt < Infinity) return undefined;
    const facts = new Map(this.#supplied);
    for (const { probe, reading, isCurrent } of this.#runners)
      facts.set(probe.name, (isCurrent && reading) || UNANSWERED);
    return facts;
  }

  get #patienceEndsAt(): number {
    const until = this.#reportWaitsUntil ?? 0;
    return until > now() && this.#runners.some(({ isCurrent }) => !isCurrent) ? until : Infinity;
  }

  get options(): ProbeOptions {
    return this.#settings.options;
  }

  get isInPod(): boolean {
    return this.#settings.host.inPod;
  }

  get facts(): HostFacts {
    const facts = new Map(this.#supplied);
    for (const { probe, reading } of this.#forNode) if (reading) facts.set(probe.name, reading);
    return facts;
  }

  /** How long each probe's last reading took, in milliseconds. */
  get durations(): ReadonlyMap<string, number> {
    return new Map(this.#runners.map(({ probe, took }) => [probe.name, took]));
  }

  /** The time since which every probe that answers has been read. */
  get readAt(): number {
    const sound = this.#forNode.filter(({ reading }) => reading?.state === 'ok');
    return Math.min(now(), ...sound.map(({ readAt }) => readAt));
  }

  get nextDue(): number {
    return Math.min(this.#patienceEndsAt, ...this.#ready().map(({ dueAt }) => dueAt));
  }

  readMachineIds(): Promise<MachineIds> {
    return readMachineIds(new Host(this.#settings.host));
  }

  /** The probes that ask the Node wait for this, and run again when the kubelet's report changes. */
  observe(node: NodeView): void {
    if (node === this.#node) return;
    this.#node = node;
    for (const runner of this.#runners) if (runner.probe.usesNode) runner.forgetTrail();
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
    const holds = Trail.checker();
    let host: Host | undefined;
    for (const runner of this.#ready()) {
      if (runner.dueAt > time || runner.confirm(holds, this.config.interval)) continue;
      host ??= new Host(this.#settings.host);
      runner.start(this.#inputFor(runner, host), this.config.interval);
      // These come later in the list, and wait for it.
      for (const other of this.#runners)
        if (other.probe.needs?.includes(runner.probe.name)) other.readBy(0);
    }
  }

  /** Resolves when every running probe has answered or has had its moment. */
  async settled(): Promise<void> {
    const running = this.#forNode.flatMap((runner) => runner.running ?? []);
    if (running.length === 0) return;
    const deadline = Math.max(...running.map(({ since }) => since)) + SETTLE_MS;
    const fresh = running.filter(({ since }) => since + SETTLE_MS > now());
    await waitUntil(deadline, Promise.all(fresh.map(({ done }) => done)));
  }

  /** Keeps a runner for each probe that is needed now, and for no other. */
  #arrange(): void {
    const earlier = this.#runners;
    const config = configInPools(this.config, this.#supplied, this.#pools);
    const needed = probesToRead(config, this.#supplied);
    const jobs = this.#reportWaitsUntil ? probesForReport(config, this.#supplied) : needed;
    if (
      this.#reportWaitsUntil &&
      jobs.some(({ probe, demand }) => !earlier.some((each) => each.isAsked(probe, demand)))
    )
      this.#reportWaitsUntil = now() + REPORT_PATIENCE_MS;
    this.#runners = jobs.map(({ probe, demand }) => {
      const runner = earlier.find((each) => each.probe === probe);
      runner?.ask(demand);
      return runner ?? new ProbeRunner(probe, demand, () => this.onChange?.());
    });
    this.#forNode = this.#runners.filter(({ probe }) => needed.some((job) => job.probe === probe));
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
