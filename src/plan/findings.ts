// What a plan reports, apart from the entries that it writes.
import { isInSpec, isLabelId, isOwnEntry, splitId } from '../model/entries.js';
import { covers } from '../model/key-set.js';
import { idOfSkipped, skip, sortSkipped, type Skipped } from '../model/skipped.js';
import type { Source, SourceState } from '../model/source.js';
import { isConflictWithWriter, type Answers } from './answers.js';
import type { Changes } from './changes.js';
import type { OwnedNode } from './ownership.js';
import { headingOf, storedParentOf, type Status } from './status.js';

export function allSkipped(node: OwnedNode, answers: Answers, planned: Changes): Skipped[] {
  const fresh = [...answers.skipped(), ...unconfirmed(node, answers)];
  const changed = new Set(planned.changes.map(({ id }) => id));
  const kept = stillSkipped(node, answers, [...fresh, ...planned.skipped]).filter(
    (entry) => entry.reason !== 'refused' || !changed.has(idOfSkipped(entry)),
  );
  // Two sources may give one value. While the one on record cannot tell, its entry serves for both.
  const isFirst = (entry: Skipped) =>
    !kept.some((other) => isSameFinding(other, entry)) ||
    node.status.skipped.some(
      (other) => isSameFinding(other, entry) && other.source === entry.source,
    );
  const all = [...fresh, ...planned.skipped.filter(isFirst), ...kept];
  return sortSkipped(all.filter((entry) => !node.isIgnored(idOfSkipped(entry))));
}

/** Labels in our domains that someone else set and that are not true of this host. */
function unconfirmed(node: OwnedNode, answers: Answers): Skipped[] {
  return [...node.entries.keys()].flatMap((id) => {
    if (node.published.has(id) || !isLabelId(id) || !isOwnEntry(id)) return [];
    const [{ state }, owner] = [answers.answer(id), answers.ownerOf(id)];
    const wasReported = () =>
      node.status.skipped.some(({ key, reason }) => key === id && reason === 'unconfirmed');
    if (
      state === 'present' ||
      owner?.state === 'disabled' ||
      (state === 'unknown' && !wasReported())
    )
      return [];
    const message = 'set by another writer, and not found on this host';
    return skip(splitId(id), owner?.name ?? 'node', 'unconfirmed', message);
  });
}

/** While a source cannot tell, what it skipped stays skipped, so that a restart changes nothing. */
function stillSkipped(node: OwnedNode, answers: Answers, fresh: readonly Skipped[]): Skipped[] {
  return node.status.skipped.filter((stored) => {
    const { source: name, reason } = stored;
    const id = idOfSkipped(stored);
    const isReplaced = fresh.some((entry) => idOfSkipped(entry) === id && entry.source === name);
    const isResolved = isConflictWithWriter(stored) && !node.entries.has(id);
    if (reason === 'unconfirmed' || isReplaced || isResolved) return false;
    if (answers.giversOf(id).includes(name))
      return answers.isAwaited(id) || answers.answer(id).state === 'unknown';
    // The key may be invalid or cut short, so a source that has not answered at all keeps it.
    const source = speakerFor(name, answers.sources);
    const { named, prefixes } = source?.unknown ?? {};
    const hasNotAnswered =
      source?.state !== 'ok' && (Boolean(named?.size) || Boolean(prefixes?.length));
    return source !== undefined && (hasNotAnswered || covers(source.unknown, id));
  });
}

/** A source that is pending keeps the state that the Node's status has for it. */
export function sourceStatus(stored: Status, sources: readonly Source[]) {
  const states = new Map<string, SourceState>(
    [...stored.states].filter(([name]) => speakerFor(name, sources)?.state === 'pending'),
  );
  const via = new Map<string, string>();
  const moreSkipped = new Map<string, number>();
  for (const { name, state, via: freshInput, isReported } of sources) {
    if (!isReported) continue;
    if (state !== 'pending') states.set(name, state);
    const input = freshInput ?? stored.via.get(name);
    if (input && state !== 'disabled') via.set(name, input);
    const more = stored.moreSkipped.get(headingOf(name));
    if (more && state !== 'ok' && state !== 'disabled') moreSkipped.set(headingOf(name), more);
  }
  return { states, via, moreSkipped };
}

/** What the status records of our entries. It lists one as held where no source's state shows that. */
export function entryStatus(stored: Status, { published, leaving, held }: Changes) {
  const isLeaving = (id: string) =>
    stored.leaving.has(id)
      ? leaving.has(id) || held.has(id)
      : (leaving.get(id) ?? 'begun') !== 'begun';
  const heldFor = [...held].flatMap(([id, { name, state, isReported }]) => {
    const isPlain = !isReported || (name === published.get(id)?.source && state !== 'ok');
    const source = state === 'pending' ? stored.held.get(id) : isPlain ? undefined : name;
    return source ? [[id, source] as const] : [];
  });
  // A value in our domains is recorded only from when it comes to be held, to keep the status small.
  const needsValue = (id: string, source: string) => {
    if (!isOwnEntry(id) || isInSpec(id)) return true;
    const undecided = held.get(id);
    if (!undecided) return false;
    const wasHeld = stored.held.has(id) || (stored.states.get(source) ?? 'ok') !== 'ok';
    return (
      stored.published.get(id)?.value !== undefined || (!wasHeld && undecided.state !== 'pending')
    );
  };
  const records = [...published].map(
    ([id, { source, value }]) =>
      [id, { source, value: needsValue(id, source) ? value : undefined }] as const,
  );
  return {
    published: new Map(records),
    leaving: new Set([...published.keys()].filter(isLeaving)),
    held: new Map(heldFor),
  };
}

/** The source of that name, or the one that would list it if it is not listed. */
function speakerFor(storedName: string, sources: readonly Source[]): Source | undefined {
  const named = (name: string | undefined) =>
    sources.find((source) => source.isReported && source.name === name);
  return named(storedName) ?? named(storedParentOf(storedName));
}

function isSameFinding(a: Skipped, b: Skipped): boolean {
  return a.key === b.key && a.kind === b.kind && a.effect === b.effect && a.reason === b.reason;
}
