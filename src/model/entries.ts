// Entries of every kind follow the same rules of ownership, so they share one map. A label's id is
// its key, and any other entry's id is "kind:key".
import { ENTRY_KINDS, KINDS, parseCondition, type Kind } from './entry-kinds.js';
import {
  ADOPTED_ANNOTATION,
  GATE_CONDITION,
  IGNORE_ANNOTATION,
  PAUSED_ANNOTATION,
  STARTUP_TAINT,
  STATUS_ANNOTATION,
  TAINTS_ANNOTATION,
} from './keys.js';
import { TAINT_EFFECTS, taintKey, toTaint, type Taint } from './taints.js';

/** Values by id. */
export type Entries = ReadonlyMap<string, string>;

/** Values by key. */
export type Labels = ReadonlyMap<string, string>;

/** A value that is undefined means that the entry is not on the Node. */
export interface Change {
  id: string;
  source: string;
  from: string | undefined;
  to: string | undefined;
}

export const STATUS_ID = entryId('annotation', STATUS_ANNOTATION);
export const TAINT_RECORD_ID = entryId('annotation', TAINTS_ANNOTATION);
export const PAUSED_ID = entryId('annotation', PAUSED_ANNOTATION);
export const IGNORE_ID = entryId('annotation', IGNORE_ANNOTATION);
export const ADOPTED_ID = entryId('annotation', ADOPTED_ANNOTATION);
export const GATE_ID = entryId('condition', GATE_CONDITION);
export const STARTUP_TAINT_IDS = taintIds(STARTUP_TAINT);

export function entryId(kind: Kind | undefined, key: string): string {
  return kind === undefined || kind === 'label' ? key : `${kind}:${key}`;
}

/** The id of a taint with this key, for each effect. */
export function taintIds(key: string): string[] {
  return TAINT_EFFECTS.map((effect) => entryId('taint', taintKey(key, effect)));
}

/** No valid label key has a colon. An id of no known kind comes out as a label with an invalid key. */
export function splitId(id: string): { kind: Kind; key: string } {
  const colon = id.indexOf(':');
  const kind = colon < 0 ? undefined : KINDS.find((each) => each === id.slice(0, colon));
  return kind ? { kind, key: id.slice(colon + 1) } : { kind: 'label', key: id };
}

export function isLabelId(id: string): boolean {
  return !id.includes(':');
}

export function isOwnEntry(id: string): boolean {
  const { kind, key } = splitId(id);
  return ENTRY_KINDS[kind].isOwn(key);
}

/** Whether the entry is written by a patch of the spec, where managedFields cannot show its owner. */
export function isInSpec(id: string): boolean {
  return !isLabelId(id) && ENTRY_KINDS[splitId(id).kind].section === 'spec';
}

/** A value as people are shown it. */
export function describeValue(id: string, value: string): string {
  return ENTRY_KINDS[splitId(id).kind].describe?.(value) ?? value;
}

export function ofKind<Value>(
  entries: Iterable<readonly [string, Value]>,
  wanted: Kind,
): [key: string, value: Value][] {
  const found: [string, Value][] = [];
  for (const [id, value] of entries) {
    const { kind, key } = splitId(id);
    if (kind === wanted) found.push([key, value]);
  }
  return found;
}

export function taintsIn(entries: Iterable<readonly [string, string]>): Taint[] {
  return ofKind(entries, 'taint').map(([key, value]) => toTaint(key, value));
}

/** Without the gate's. */
export function conditionsIn(entries: Iterable<readonly [string, string]>) {
  return ofKind(entries, 'condition')
    .filter(([type]) => type !== GATE_CONDITION)
    .map(([type, value]) => ({ type, ...parseCondition(value) }));
}

export function isPaused(entries: Entries): boolean {
  return (entries.get(PAUSED_ID) ?? 'false').trim().toLowerCase() !== 'false';
}
