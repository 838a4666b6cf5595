import type { Config } from '../config/config.js';
import { Host, type HostOptions } from '../host/host.js';
import { CONFIG_SOURCE } from '../labels/keys.js';
import { parseStatus } from '../labels/status.js';
import type { KubeletReport, Reading, Source } from '../labels/types.js';
import { PROBES } from '../probes/list.js';
import type { Probe, ProbeOptions } from '../probes/probe.js';
import { declaredBy, takeReading } from '../probes/reading.js';
import { ProbeCache } from './probe-cache.js';
import { now, waitUntil } from './time.js';

/** How long a write waits for a slow source. Usually all answer by then, and one write does. */
const SETTLE_MS = 100;
const FIRST_RETRY_MS = 1000;
const NOTHING = { labels: new Map<string, string>(), unknown: [], withheld: [] };

export interface SourceSettings {
  config: Config;
  host: HostOptions;
  probes: ProbeOptions;
  /** The sources without labels whose facts are wanted all the same. */
  wantedFacts: readonly string[];
}

interface ObservedNode {
  uid: string;
  kubelet: KubeletReport;
  status: string | undefined;
}

interface Entry extends Source {
  /** The config is the one source with no probe. */
  probe: Probe | undefined;
  dueAt: number;
  failures: number;
  cache: ProbeCache;
  running: { since: number; done: Promise<void> } | undefined;
}

/** Runs each source on its own schedule and keeps its latest reading. */
export class Sources {
  onReading: (() => void) | undefined;
  #settings: SourceSettings;
  #configError: string | undefined;
  readonly #entries: Entry[];
  #node: ObservedNode | undefined;
  #nodeFingerprint: string | undefined;

  constructor(settings: SourceSettings) {
    this.#settings = settings;
    const isWanted = ({ name, labels }: Probe) =>
      labels.length > 0 || settings.wantedFacts.includes(name);
    this.#entries = [...PROBES.filter(isWanted), undefined].map((probe) => ({
      name: probe?.name ?? CONFIG_SOURCE,
      declares: probe ? declaredBy(probe) : () => false,
      reading: undefined,
      probe,
      dueAt: probe?.usesNode ? Infinity : 0,
      failures: 0,
      cache: new ProbeCache(),
      running: undefined,
    }));
  }

  get config(): Config {
    return this.#settings.config;
  }

  /** Every source is read again under the new config. */
  reconfigure(config: Config): void {
    this.#settings = { ...this.#settings, config };
    this.#configError = undefined;
    for (const entry of this.#entries) if (entry.reading || entry.running) entry.dueAt = 0;
    this.onReading?.();
  }

  /** The config in force stays, and its source shows as failed. */
  rejectConfig(error: string): void {
    this.reconfigure(this.config);
    this.#configError = error;
  }

  /** A snapshot, which later readings do not change. */
  list(): Source[] {
    return this.#entries.map((entry) => ({ ...entry }));
  }

  /** Releases the probes that ask the Node. With no Node they do without. */
  observe(node: ObservedNode | undefined): void {
    this.#node = node;
    const fingerprint = JSON.stringify([node?.uid, node?.kubelet]);
    if (fingerprint === this.#nodeFingerprint) return;
    this.#nodeFingerprint = fingerprint;
    for (const entry of this.#entries) if (entry.probe?.usesNode) entry.dueAt = 0;
  }

  readAgainBy(source: string, time: number): void {
    const entry = this.#entries.find(({ name }) => name === source);
    if (entry?.reading && entry.reading.at < time) entry.dueAt = Math.min(entry.dueAt, time);
  }

  get nextDue(): number {
    return Math.min(...this.#entries.filter((entry) => !entry.running).map((entry) => entry.dueAt));
  }

  startDue(): void {
    const since = now();
    const due = this.#entries.filter((entry) => !entry.running && entry.dueAt <= since);
    if (due.length === 0) return;
    const host = new Host(this.#settings.host);
    for (const entry of due) {
      entry.dueAt = Infinity;
      const done = this.#read(entry, host).then((reading) =>
        this.#record(entry, { ...reading, at: since, took: now() - since }),
      );
      entry.running = { since, done };
    }
  }

  /** Resolves when every running source has answered or has had its moment. */
  async settled(): Promise<void> {
    const running = this.#entries.flatMap((entry) => entry.running ?? []);
    await Promise.all(running.map(({ since, done }) => waitUntil(since + SETTLE_MS, done)));
  }

  async finished(): Promise<void> {
    await Promise.all(this.#entries.flatMap((entry) => entry.running?.done ?? []));
  }

  async #read({ name, probe, reading, cache }: Entry, host: Host): Promise<Omit<Reading, 'at'>> {
    const { config, probes: options } = this.#settings;
    const error = this.#configError;
    if (!probe) return { ...NOTHING, state: error ? 'failed' : 'ok', error, labels: config.labels };
    if (config.disabledProbes.includes(name)) return { ...NOTHING, state: 'disabled' };
    if (probe.readOnce && reading?.state === 'ok') return reading;
    return takeReading(probe, {
      host,
      options,
      node: probe.usesNode ? this.#nodeContext(name) : undefined,
      remember: cache.nextRound(),
    });
  }

  #nodeContext(source: string) {
    if (!this.#node) return undefined;
    const { via, skipped } = parseStatus(this.#node.status);
    const lastSkipped = skipped.filter((entry) => entry.source === source);
    return { kubelet: this.#node.kubelet, lastVia: via.get(source), lastSkipped };
  }

  #record(entry: Entry, reading: Reading): void {
    // What a source no longer knows it once did, which lets us repair a label during an outage.
    const cannotTell = (key: string) =>
      reading.state === 'failed' ||
      reading.state === 'unavailable' ||
      reading.unknown.includes(key);
    const remembered = [...(entry.reading?.labels ?? [])].filter(([key]) => cannotTell(key));
    entry.reading = { ...reading, labels: new Map([...remembered, ...reading.labels]) };

    entry.failures = reading.state === 'failed' ? entry.failures + 1 : 0;
    const retry =
      entry.failures > 0 ? now() + FIRST_RETRY_MS * 2 ** (entry.failures - 1) : Infinity;
    // Sources fall due together, on a grid, so that an idle agent wakes once an interval.
    const { interval } = this.#settings.config;
    const tick = (Math.floor(now() / interval) + 1) * interval;
    entry.dueAt = Math.min(entry.dueAt, retry, tick);
    entry.running = undefined;
    this.onReading?.();
  }
}
