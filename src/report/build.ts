// Makes a report from a host's facts and the report before it.
import { jsonBytes, printable } from '../model/text.js';
import { PROBES } from '../probes/list.js';
import type { FactDocs } from '../probes/probe.js';
import type { HostFacts, Reading } from '../probes/reading.js';
import { aspectOf } from './aspects.js';
import {
  categoryOf,
  describeChange,
  differences,
  isMajor,
  NONE,
  traitsOf,
  type Trait,
  type Traits,
} from './differences.js';
import {
  factsOfReport,
  FORMAT_VERSION,
  historyOf,
  LOSS_LABEL,
  OFF_BY_FLAG,
  REPORT_API_VERSION,
  type HostReport,
  type ReportSpec,
} from './format.js';
import { lossesIn, withChanges, type HostChange } from './history.js';
import { shareable } from './shareable.js';
import { toPacked, toPlain } from './stored-facts.js';

/** Facts are packed until the report is this small. The server's own fields add about 700 bytes. */
const USUAL_BYTES = 13_500;
export const MAX_REPORT_BYTES = 64 * 1024;
const MAX_LAST_KNOWN_BYTES = 8 * 1024;
const MAX_ERROR_LENGTH = 160;
const MAX_SUMMARY_LENGTH = 80;

export interface ReportInput {
  node: { name: string; uid: string };
  facts: HostFacts;
  /** The paths that the config reads, which say what of the kernel's config may be stored. */
  reads?: Iterable<string>;
  /** The probes that a flag turns off. */
  offByFlag?: readonly string[];
  /** Its history goes on, with what has changed since. */
  earlier?: HostReport;
  /** In milliseconds since 1970. */
  time: number;
}

export function buildReport(input: ReportInput): HostReport {
  const facts = shareable(input.facts, input.reads ?? []);
  const past = pastOf(input.earlier);
  return assemble({ ...input, facts }, observe(past, traitsOf(facts), input.time).past);
}

/** What has been seen of a host so far. */
export interface Past {
  /** The last value of everything that was ever known. */
  traits: Traits;
  history: readonly HostChange[];
}

export function pastOf(report: HostReport | undefined): Past {
  if (!report) return { traits: new Map(), history: [] };
  const lastKnown = Object.entries(Object(report.spec.lastKnown) as Record<string, Trait | null>);
  return {
    traits: new Map([
      ...lastKnown.filter(
        (pair): pair is [string, Trait] => pair[1] !== null && !!aspectOf(pair[0]),
      ),
      ...traitsOf(factsOfReport(report)),
    ]),
    history: historyOf(report),
  };
}

export function observe(past: Past, traits: Traits, time: number) {
  const changes = differences(past.traits, traits).map((each) => ({ time: toTime(time), ...each }));
  return {
    changes,
    past: {
      traits: new Map([...past.traits, ...traits]),
      history: withChanges(past.history, changes),
    } satisfies Past,
  };
}

/** The facts must be shareable, and `past` must have observed them. */
export function assemble(input: Omit<ReportInput, 'earlier' | 'reads'>, past: Past): HostReport {
  const { node, facts, offByFlag = [] } = input;
  const traits = traitsOf(facts);
  const spec: ReportSpec = {
    formatVersion: FORMAT_VERSION,
    time: toTime(input.time),
    summary: summaryOf(traits, past.history),
    sources: Object.fromEntries(
      [...facts].map(([name, reading]) => [
        name,
        offByFlag.includes(name) ? OFF_BY_FLAG : lineOf(reading),
      ]),
    ),
    facts: {},
    lastKnown: lastKnownOf(past.traits, traits),
    history: [...past.history],
  };
  storeFacts(spec, facts);
  return {
    apiVersion: REPORT_API_VERSION,
    kind: 'HostReport',
    metadata: {
      name: node.name,
      ...(lossesIn(past.history, 0).length > 0 && { labels: { [LOSS_LABEL]: 'true' } }),
      ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: node.name, uid: node.uid }],
    },
    spec,
  };
}

/** Packs the largest sources while the report is larger than usual, and then drops them while it is too large. */
function storeFacts(spec: ReportSpec, facts: HostFacts): void {
  const sources = PROBES.flatMap(({ name, facts: docs }) => {
    const known = facts.get(name)?.facts;
    return known ? { name, known, docs: docs as FactDocs } : [];
  });
  for (const { name, known, docs } of sources) {
    const plain = toPlain(known, docs);
    spec.facts[name] = isSafeJson(plain) ? plain : (toPacked(known, docs) ?? plain);
  }
  const sizeOf = (name: string) => jsonBytes(spec.facts[name]);
  const largestFirst = () => sources.toSorted((a, b) => sizeOf(b.name) - sizeOf(a.name));

  for (const { name, known, docs } of largestFirst()) {
    if (jsonBytes(spec) <= USUAL_BYTES) break;
    const packed = toPacked(known, docs);
    if (packed && packed.length < sizeOf(name)) spec.facts[name] = packed;
  }
  for (const { name } of largestFirst()) {
    if (jsonBytes(spec) <= MAX_REPORT_BYTES) break;
    delete spec.facts[name];
    spec.sources[name] = 'unavailable: its facts are too large for the report';
  }
}

function lastKnownOf(past: Traits, present: Traits): ReportSpec['lastKnown'] {
  let room = MAX_LAST_KNOWN_BYTES;
  const kept = [...past].filter(
    (pair) =>
      !present.has(pair[0]) &&
      categoryOf(pair[0]) !== 'activity' &&
      isSafeJson(pair) &&
      jsonBytes(pair) <= room &&
      (room -= jsonBytes(pair)) >= 0,
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function summaryOf(traits: Traits, history: readonly HostChange[]): ReportSpec['summary'] {
  const text = (...facts: string[]) =>
    printable(
      facts
        .map((fact) => traits.get(fact))
        .filter((value): value is string => typeof value === 'string' && value !== NONE)
        .join(' ')
        .slice(0, MAX_SUMMARY_LENGTH),
    ) || undefined;
  const number = (fact: string) => [traits.get(fact)].find((value) => typeof value === 'number');
  const major = history.filter(isMajor);
  const last = major.find(({ time }) => time === major.at(-1)?.time);
  return {
    os: text('os.id', 'os.version'),
    kernel: text('kernel.version'),
    runtime: text('runtime.name', 'runtime.version'),
    product: text('system.vendor', 'system.product'),
    cpu: text('cpu.modelName'),
    threads: number('cpu.threads'),
    memoryGib: number('memory.gib'),
    gpus: number('gpu.count'),
    gpuModel: text('gpu.model'),
    lastChange: last && describeChange(last),
    lastChangeTime: last?.time,
  };
}

/** A parser's later lines may quote the file. */
function lineOf({ state, error }: Reading): string {
  const [firstLine = ''] = (error ?? '').split('\n');
  return firstLine ? `${state}: ${printable(firstLine.slice(0, MAX_ERROR_LENGTH))}` : state;
}

/** JSON leaves some control characters as they are, and `kubectl get -o yaml` fails on those. */
function isSafeJson(value: unknown): boolean {
  const json = JSON.stringify(value);
  return printable(json) === json;
}

const toTime = (time: number) => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
