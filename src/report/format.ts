// The HostReport's format, and reading it. It is described in docs/reports.md.
import { messageOf } from '../model/errors.js';
import { DOMAIN } from '../model/keys.js';
import { PROBES } from '../probes/list.js';
import type { Probe } from '../probes/probe.js';
import { DISABLED, unavailable, type HostFacts, type Reading } from '../probes/reading.js';
import { decoded } from './decoded.js';
import type { Trait } from './differences.js';
import { readHistory, type HostChange } from './history.js';
import type { StoredFacts } from './stored-facts.js';

export const REPORT_API_VERSION = `${DOMAIN}/v1alpha1`;
export const REPORTS_PATH = `/apis/${REPORT_API_VERSION}/hostreports`;
/** On a report whose history has hardware that went and is not back, so that these can be listed alone. */
export const LOSS_LABEL = `${DOMAIN}/lost-hardware`;
/** It rises only for a change that an older reader would misread. */
export const FORMAT_VERSION = 1;
/** No config turns such a source on. */
export const OFF_BY_FLAG = 'disabled: by a flag';
export const NOT_IN_REPORT = 'it is not in the report';

export interface HostReport {
  apiVersion: string;
  kind: 'HostReport';
  metadata: {
    name: string;
    labels?: Record<string, string>;
    uid?: string;
    resourceVersion?: string;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
  };
  spec: ReportSpec;
}

export interface ReportSpec {
  formatVersion: number;
  /** When it was written, in RFC 3339. */
  time: string;
  /** For the columns of `kubectl get`. */
  summary: Record<string, string | number | undefined>;
  /** Each source's state, and after a colon its error. */
  sources: Record<string, string>;
  facts: Record<string, StoredFacts>;
  /** The last values of what cannot be told now, to compare with once it can. */
  lastKnown?: Record<string, Trait>;
  history: HostChange[];
}

export type ReportProblem = 'damaged' | 'newer' | 'other-node';

/** Why a report must not be used for the Node with this uid, if there is a reason. */
export function problemOfReport(report: HostReport, nodeUid: string): ReportProblem | undefined {
  const { formatVersion, sources, facts } = Object(report.spec) as Partial<ReportSpec>;
  if (typeof formatVersion !== 'number') return 'damaged';
  if (formatVersion > FORMAT_VERSION) return 'newer';
  if (![sources, facts].every((part) => typeof part === 'object' && part !== null))
    return 'damaged';
  const states = Object.values(sources ?? {});
  if (states.length === 0 || states.some((line) => typeof line !== 'string')) return 'damaged';
  const isOwned = report.metadata.ownerReferences?.some(({ uid }) => uid === nodeUid);
  return isOwned ? undefined : 'other-node';
}

/** The sources that the agent tried to read and could not. One that is off or unavailable is no fault. */
export function failedSources({ spec }: HostReport): string[] {
  return Object.keys(spec.sources).filter((name) => spec.sources[name]?.startsWith('failed'));
}

/** Oldest first. */
export function historyOf({ spec }: HostReport): HostChange[] {
  return readHistory(spec.history);
}

/**
 * A reading for every probe. What the report lacks is unknown. A source is decoded when it is first
 * looked at, and hosts with the same facts share one object, which must not be changed.
 */
export function factsOfReport({ spec }: HostReport): HostFacts {
  return new Map(PROBES.map((probe) => [probe.name, new LazyReading(probe, spec)]));
}

class LazyReading implements Reading {
  readonly #probe: Probe;
  readonly #spec: ReportSpec;
  #reading: Reading | undefined;

  constructor(probe: Probe, spec: ReportSpec) {
    this.#probe = probe;
    this.#spec = spec;
  }

  get state() {
    return this.#decoded().state;
  }

  get facts() {
    return this.#decoded().facts;
  }

  get error() {
    return this.#decoded().error;
  }

  #decoded(): Reading {
    return (this.#reading ??= readingOf(this.#probe, this.#spec));
  }
}

function readingOf(probe: Probe, spec: ReportSpec): Reading {
  const [line, stored] = [spec.sources[probe.name], spec.facts[probe.name]];
  if (line === OFF_BY_FLAG) return DISABLED;
  const [, state, error] = /^(\w+)(?:: (.*))?$/s.exec(line ?? '') ?? [];
  // Another config may turn it on.
  if (state === 'disabled') return unavailable('it was off when the report was written');
  try {
    const facts = stored === undefined ? undefined : decoded(probe, stored);
    if (state === 'failed' || state === 'unavailable') return { state, error, facts };
    return state === 'ok' && facts ? { state, facts } : unavailable(NOT_IN_REPORT);
  } catch (problem) {
    return unavailable(`it is damaged in the report: ${messageOf(problem)}`);
  }
}
