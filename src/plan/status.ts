import { compareText, groupBy, sortedObject } from '../model/collections.js';
import { isInSpec } from '../model/entries.js';
import type { NodeClass } from '../model/node.js';
import { sortSkipped, type Skipped } from '../model/skipped.js';
import { CONFIG_SOURCE, type SourceState } from '../model/source.js';
import { toJson } from '../model/text.js';

const VERSION = 1;
const MAX_LISTED_CHILDREN = 32;
const MAX_SKIPPED = 32;
const MAX_LISTED_IDS = 64;
const MAX_TEXT_LENGTH = 320;
const MAX_ID_LENGTH = 400;
const MAX_RECORDED_VALUE_LENGTH = 63;
const MAX_KEY_BYTES = 64 * 1024;

/** All that the agent stores. The format is described in docs/status.md. */
export interface Status {
  states: ReadonlyMap<string, SourceState>;
  /** For a source with several inputs, the one that answered last. */
  via: ReadonlyMap<string, string>;
  /** Each published key. Its value tells it from another writer's, and can repair it. */
  published: ReadonlyMap<string, { source: string; value: string | undefined }>;
  skipped: readonly Skipped[];
  /** How many skipped entries of each source did not fit. */
  moreSkipped: ReadonlyMap<string, number>;
  nodeClass: NodeClass | undefined;
  /** The status of the gate's condition, for readers that list only metadata. */
  gate: string | undefined;
  /** Published entries whose fact has gone, and that are in their grace. */
  leaving: ReadonlySet<string>;
  /** Held entries whose own source has answered, and for each a source that cannot tell. */
  held: ReadonlyMap<string, string>;
  /** Set if the agent is known to run in a pod, so that its absence can be told. */
  runsIn?: 'pod';
  /** Set once reports have been on. With `off` or `stale`, one that is there is out of date. */
  report?: 'on' | 'off' | 'stale';
}

/** The format stores a source that has a parent as HEADING:NAME, as in rule:gpu or features:rack. */
export function headingOf(storedName: string): string {
  return storedName.split(':', 1)[0] ?? storedName;
}

/** The parent of a source on record, which may no longer exist to state it. */
export function storedParentOf(storedName: string): string | undefined {
  const heading = headingOf(storedName);
  if (heading === storedName) return undefined;
  return ['rule', 'nfd', 'pool'].includes(heading) ? CONFIG_SOURCE : heading;
}

/** The same state always gives the same text, of bounded size. */
export function formatStatus(status: Status): string {
  const published = publishedWithinBudget(status);
  const keys = [...groupBy(published, ([, { source }]) => source)].map(
    ([source, entries]) => [source, entries.map(([key]) => key)] as const,
  );
  const values = published.flatMap(([key, { value }]) =>
    isRecorded(value) ? [[key, value] as const] : [],
  );

  // Each source has its own allowance, so that one that is still pending keeps its entries.
  const skippedBySource = groupBy(sortSkipped(status.skipped), ({ source }) => headingOf(source));
  const moreSkipped = new Map(status.moreSkipped);
  for (const [source, entries] of skippedBySource) {
    const more = entries.splice(MAX_SKIPPED).length;
    if (more > 0) moreSkipped.set(source, more);
  }

  const leaving = [...status.leaving]
    .toSorted((a, b) => taintsFirst(a, b) || compareText(a, b))
    .slice(0, MAX_LISTED_IDS);
  const held = Object.entries(sortedObject(status.held)).slice(0, MAX_LISTED_IDS);
  return toJson({
    version: VERSION,
    sources: sortedObject(listedStates(status).map(([name, state]) => [name, { state }])),
    nodeClass: status.nodeClass && {
      group: status.nodeClass.group,
      kind: status.nodeClass.kind,
      name: status.nodeClass.name,
    },
    keys: sortedObject(keys),
    values: sortedObject(values),
    leaving: leaving.length > 0 ? leaving : undefined,
    held: held.length > 0 ? Object.fromEntries(held) : undefined,
    gate: status.gate,
    runsIn: status.runsIn,
    report: status.report,
    via: sortedObject(status.via),
    skipped: sortSkipped([...skippedBySource.values()].flat()).map((entry) => ({
      key: clip(entry.key),
      kind: entry.kind,
      effect: entry.effect && clip(entry.effect),
      source: entry.source,
      reason: entry.reason,
      message: clip(entry.message),
    })),
    moreSkipped: moreSkipped.size > 0 ? sortedObject(moreSkipped) : undefined,
  });
}

let lastParsed: { text: string | undefined; status: Status } | undefined;

/** Takes whatever is well-formed, because anyone who can edit the Node can damage the text. */
export function parseStatus(text: string | undefined): Status {
  if (!lastParsed || lastParsed.text !== text) lastParsed = { text, status: readStatus(text) };
  return lastParsed.status;
}

function readStatus(text: string | undefined): Status {
  const stored = new Map(entriesOf(parseJson(text)));
  const values = new Map(entriesOf(stored.get('values'), isShortText));
  const published = entriesOf(stored.get('keys')).flatMap(([source, keys]) =>
    itemsOf(keys, isShortText).map((key) => [key, { source, value: values.get(key) }] as const),
  );
  const states = new Map(
    entriesOf(stored.get('sources'), hasState).map(([name, s]) => [name, s.state]),
  );
  const implied = impliedGpuState(states);
  if (implied && !states.has('gpu')) states.set('gpu', implied);
  return {
    states,
    via: new Map(entriesOf(stored.get('via'), isShortText)),
    published: new Map(published),
    nodeClass: itemsOf([stored.get('nodeClass')], isNodeClass)[0],
    gate: itemsOf([stored.get('gate')], isShortText)[0],
    runsIn: stored.get('runsIn') === 'pod' ? 'pod' : undefined,
    report: (['on', 'off', 'stale'] as const).find((word) => word === stored.get('report')),
    leaving: new Set(itemsOf(stored.get('leaving'), isShortText)),
    held: new Map(entriesOf(stored.get('held'), isShortText)),
    skipped: itemsOf(stored.get('skipped'), isSkipped),
    moreSkipped: new Map(entriesOf(stored.get('moreSkipped'), (n) => typeof n === 'number')),
  };
}

/** Why a reader should not rely on the annotation, if it should not. */
export function statusProblem(
  text: string | undefined,
): 'missing' | 'damaged' | 'newer' | undefined {
  if (text === undefined) return 'missing';
  const { version, sources } = Object(parseJson(text)) as Record<string, unknown>;
  if (typeof version === 'number' && version > VERSION) return 'newer';
  return version === VERSION && entriesOf(sources, hasState).length > 0 ? undefined : 'damaged';
}

/** `gpu` is listed only if it does not just follow `pci`, so that an upgrade changes no status. */
function impliedGpuState(states: Status['states']): SourceState | undefined {
  const pci = states.get('pci');
  return pci === 'failed' ? 'unavailable' : pci;
}

/** Rules and files are many, so only those in trouble are listed. */
function listedStates({ states }: Status) {
  const isChild = ([name]: [string, SourceState]) => headingOf(name) !== name;
  const sorted = [...states]
    .filter(([name, state]) => name !== 'gpu' || state !== impliedGpuState(states))
    .toSorted(([a], [b]) => compareText(a, b));
  const troubled = sorted.filter((entry) => isChild(entry) && entry[1] !== 'ok');
  return [...sorted.filter((entry) => !isChild(entry)), ...troubled.slice(0, MAX_LISTED_CHILDREN)];
}

/** Taints are the last to be left out, so that each has two records, as a label has. */
function taintsFirst(a: string, b: string): number {
  return Number(isInSpec(b)) - Number(isInSpec(a));
}

function isRecorded(value: string | undefined): value is string {
  return value !== undefined && value.length <= MAX_RECORDED_VALUE_LENGTH;
}

/** The config's keys are left out first. managedFields still shows them as ours. */
function publishedWithinBudget({ published }: Status) {
  const sources = new Set<string>();
  let bytes = 0;
  return [...published]
    .toSorted(
      ([keyA, a], [keyB, b]) =>
        taintsFirst(keyA, keyB) ||
        Number(a.source === CONFIG_SOURCE) - Number(b.source === CONFIG_SOURCE) ||
        compareText(keyA, keyB),
    )
    .filter(([id, { source, value }]) => {
      if (bytes > MAX_KEY_BYTES) return false;
      const texts = [
        id,
        ...(isRecorded(value) ? [id, value] : []),
        ...(sources.has(source) ? [] : [source]),
      ];
      sources.add(source);
      return (bytes += Buffer.byteLength(toJson(texts))) <= MAX_KEY_BYTES;
    });
}

/** Plain ASCII keeps the size in bytes bounded too. */
function clip(text: string): string {
  return text.slice(0, MAX_TEXT_LENGTH).replaceAll(/[^ -~]|["\\]/g, '?');
}

function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? 'null');
  } catch {
    return null;
  }
}

function entriesOf<T = unknown>(value: unknown, is?: (item: unknown) => item is T): [string, T][] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return entries.filter(([name, item]) => isShortText(name) && (is?.(item) ?? true));
}

function itemsOf<T>(value: unknown, is: (item: unknown) => item is T): T[] {
  return Array.isArray(value) ? value.filter(is) : [];
}

function isShortText(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_ID_LENGTH;
}

function hasTextFields(value: unknown, fields: string[]): boolean {
  const texts = new Map(entriesOf(value, isShortText));
  return fields.every((field) => texts.has(field));
}

function hasState(value: unknown): value is { state: SourceState } {
  return hasTextFields(value, ['state']);
}

function isSkipped(value: unknown): value is Skipped {
  const given = entriesOf(value).map(([field]) => field);
  const optional = ['kind', 'effect'].filter((field) => given.includes(field));
  return hasTextFields(value, ['key', 'source', 'reason', 'message', ...optional]);
}

function isNodeClass(value: unknown): value is NodeClass {
  return hasTextFields(value, ['group', 'kind', 'name']);
}
