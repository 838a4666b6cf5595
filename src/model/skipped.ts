import { compareText } from './collections.js';
import { entryId } from './entries.js';
import type { Kind } from './entry-kinds.js';
import { taintKey, toTaint } from './taints.js';

export const SKIP_REASONS = [
  'restricted',
  'invalid',
  'conflict',
  'refused',
  'unconfirmed',
  'reserved',
  'missing-binary',
  'ambiguous',
  'overridden',
  'too-large',
] as const;

export type SkipReason = (typeof SKIP_REASONS)[number];

/** An entry that is not published, and why. */
export interface Skipped {
  key: string;
  /** Left out for a label. */
  kind?: Kind;
  /** For a taint. */
  effect?: string;
  source: string;
  reason: SkipReason;
  /** Stored on the Node, so it is the same for the same state and never quotes an error. */
  message: string;
}

export function skip(
  { kind, key }: { kind: Kind; key: string },
  source: string,
  reason: SkipReason,
  message: string,
): Skipped {
  const named = kind === 'taint' ? toTaint(key) : { key };
  return { ...named, ...(kind !== 'label' && { kind }), source, reason, message };
}

export function idOfSkipped({ kind, key, effect }: Skipped): string {
  return entryId(kind, effect === undefined ? key : taintKey(key, effect));
}

export function sortSkipped(skipped: readonly Skipped[]): Skipped[] {
  return skipped.toSorted(
    (a, b) =>
      compareText(a.key, b.key) ||
      compareText(a.kind ?? '', b.kind ?? '') ||
      compareText(a.effect ?? '', b.effect ?? '') ||
      compareText(a.source, b.source) ||
      compareText(a.reason, b.reason),
  );
}
