import { readText } from '../../host/read-text.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { SOURCE_STATES } from '../../model/source.js';
import type { Taint } from '../../model/taints.js';
import { gpusAmong } from '../../probes/gpu/gpu.js';
import { PROBES } from '../../probes/list.js';
import type { PciFacts } from '../../probes/pci.js';
import type { FactDocs, Probe } from '../../probes/probe.js';
import { DISABLED, soundFacts, type Reading } from '../../probes/reading.js';
import { SNAPSHOT_VERSION } from '../render/snapshot.js';

const MAX_SNAPSHOT_BYTES = 32 * 1024 * 1024;

type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isText = (value: unknown) => typeof value === 'string';
const isTaint = (taint: unknown) =>
  isObject(taint) && [taint.key, taint.value ?? '', taint.effect].every(isText);

/** The facts, the labels and the taints in the output of `--print -o json`. */
export function loadSnapshot(file: string) {
  try {
    const {
      version,
      sources,
      facts,
      labels = {},
      taints,
    } = Object(JSON.parse(readText(file, MAX_SNAPSHOT_BYTES))) as Json;
    if (typeof version !== 'number' || !isObject(sources) || !isObject(facts))
      throw new Error('not the output of hostcaps --print -o json');
    if (version > SNAPSHOT_VERSION)
      throw new Error(
        `its version is ${version}, and this hostcaps reads up to ${SNAPSHOT_VERSION}`,
      );
    if (!isObject(labels) || !Object.values(labels).every(isText))
      throw new Error('labels must map keys to text');
    if (taints !== undefined && !(Array.isArray(taints) && taints.every(isTaint)))
      throw new Error('taints must be a list of keys, values and effects');
    // Every snapshot since 0.1.0 has a list of taints.
    const isFromFirstRelease = taints === undefined;
    const readings = PROBES.map(
      (probe) =>
        [
          probe.name,
          toReading(
            probe,
            Object(sources[probe.name]) as Json,
            isFromFirstRelease ? withAdded(facts[probe.name], probe) : facts[probe.name],
          ),
        ] as const,
    );
    return {
      labels: new Map(Object.entries(labels as Record<string, string>)),
      taints: (taints ?? []) as Taint[],
      facts: isFromFirstRelease ? withGpus(new Map(readings)) : new Map(readings),
    };
  } catch (error) {
    throw new UsageError(`snapshot ${file}: ${messageOf(error)}`);
  }
}

function toReading(
  probe: Probe,
  { state: stored = 'unavailable', error = 'not in the snapshot' }: Json,
  given: unknown,
): Reading {
  const state = SOURCE_STATES.find((known) => known === stored);
  if (!state) throw new Error(`sources.${probe.name}.state is no known state`);
  if (state === 'disabled') return DISABLED;
  const facts =
    state === 'ok' || given !== undefined
      ? checked(given, probe.facts as FactDocs, `facts.${probe.name}`)
      : undefined;
  return state === 'ok' ? { state, facts } : { state, facts, error: String(error) };
}

/** Release 0.1.0 counted GPUs in `pci`. */
function withGpus(readings: Map<string, Reading>): Map<string, Reading> {
  const facts = soundFacts(readings.get('pci')) as PciFacts | undefined;
  return facts?.devices ? readings.set('gpu', { state: 'ok', facts: gpusAmong(facts) }) : readings;
}

/** A fact that is left out is one that the host lacks, unless the snapshot is older than the fact. */
function withAdded(facts: unknown, { added = [] }: Probe): unknown {
  if (!isObject(facts)) return facts;
  for (const path of added) {
    const [name = '', field] = path.split('.');
    const value = facts[name];
    if (field === undefined) facts[name] ??= null;
    else if (Array.isArray(value)) for (const item of value.filter(isObject)) item[field] ??= null;
  }
  return facts;
}

/** A fact may be null. Any but a list of objects may be left out. */
function checked(facts: unknown, docs: FactDocs, place: string): Json {
  if (!isObject(facts)) throw new Error(`${place} must be an object`);
  for (const [name, [type, , fields]] of Object.entries(docs)) {
    const value = facts[name];
    if (value === null || (value === undefined && !fields)) continue;
    const fits = {
      string: isText(value),
      int: Number.isInteger(value),
      bool: typeof value === 'boolean',
      list: Array.isArray(value) && (fields !== undefined || value.every(isText)),
      map: isObject(value) && Object.values(value).every((item) => item === null || isText(item)),
    };
    if (!fits[type]) throw new Error(`${place}.${name} must be of the type ${type}`);
    if (fields)
      for (const [index, item] of (value as unknown[]).entries())
        checked(item, fields, `${place}.${name}[${index}]`);
  }
  return facts;
}
