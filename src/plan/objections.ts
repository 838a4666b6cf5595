import {
  ADOPTED_ID,
  entryId,
  GATE_ID,
  IGNORE_ID,
  PAUSED_ID,
  STARTUP_TAINT_IDS,
  STATUS_ID,
  TAINT_RECORD_ID,
} from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { BETA_KEYS } from '../model/keys.js';
import type { SkipReason } from '../model/skipped.js';
import type { Offer, Source } from '../model/source.js';

export interface Limits {
  allowRestricted: readonly string[];
  /** The source that speaks for a built-in key. */
  ownerOf(id: string): Source | undefined;
}

type Objection = [reason: SkipReason, message: string];

const SPECIAL_IDS = new Set([
  STATUS_ID,
  TAINT_RECORD_ID,
  PAUSED_ID,
  IGNORE_ID,
  ADOPTED_ID,
  ...STARTUP_TAINT_IDS,
]);

/** Why no source may write an entry, whatever is on the Node. */
export function generalObjection(
  { kind, key, value }: Offer,
  allowRestricted: readonly string[],
): Objection | undefined {
  const invalid = ENTRY_KINDS[kind].problem(key, value);
  if (invalid) return ['invalid', invalid];
  const restricted = ENTRY_KINDS[kind].restriction(key, allowRestricted);
  if (restricted) return ['restricted', restricted];
  return SPECIAL_IDS.has(entryId(kind, key))
    ? ['reserved', `the agent gives this ${kind} a meaning of its own`]
    : undefined;
}

/** A probe's offers outlive a plan. One that passes with nothing allowed passes under any config. */
const sound = new WeakSet<Offer>();

/** Why this source may not write an entry. */
export function objection(offer: Offer, source: Source, limits: Limits): Objection | undefined {
  const { kind, key } = offer;
  const general = sound.has(offer) ? undefined : generalObjection(offer, limits.allowRestricted);
  if (!general && source.kind === 'probe' && limits.allowRestricted.length === 0) sound.add(offer);
  if (general || source.kind === 'record') return general;
  const isOwn = ENTRY_KINDS[kind].isOwn(key);
  if (source.kind === 'object' && (isOwn || BETA_KEYS.has(key)))
    return ['reserved', "NFD's objects cannot set a key of hostcaps or a standard key"];
  if (!isOwn) return undefined;
  if (source.kind === 'rule' && entryId(kind, key) === GATE_ID)
    return ['reserved', 'only the start-up gate sets this condition'];
  const owner = limits.ownerOf(entryId(kind, key));
  const isOpen =
    !owner || owner.state === 'disabled' || [source.name, source.parent].includes(owner.name);
  return isOpen ? undefined : ['reserved', `only the source ${owner.name} sets this key`];
}
