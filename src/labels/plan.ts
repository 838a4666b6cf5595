import { compareText, isOwnKey } from './keys.js';
import { collectOffers, conflict, type Offer } from './offers.js';
import { OwnedNode } from './ownership.js';
import { formatStatus, sortSkipped, type Status } from './status.js';
import type { Change, Labels, NodeState, Reading, Skipped, Source, SourceState } from './types.js';

export interface PlanInput {
  sources: readonly Source[];
  node: NodeState;
  allowRestricted: readonly string[];
  /** In milliseconds. */
  removalGrace: number;
  /** From the last plan. */
  leaving?: Plan['leaving'];
  /** Whether the API server is known to refuse a change. */
  isRefused?: (change: Change) => boolean;
}

export interface Plan {
  changes: Change[];
  /** Every label to send: an apply drops what it omits. */
  labels: Labels;
  /** Labels to remove that omitting would leave in place, because they have another manager. */
  evictions: string[];
  skipped: Skipped[];
  status: string;
  /** Whether labels or their ownership need a write, apart from the status. */
  touchesLabels: boolean;
  /** Labels whose fact has gone, and when their source first said so. */
  leaving: ReadonlyMap<string, { source: string; since: number }>;
}

export const EMPTY_NODE: NodeState = { labels: new Map(), managers: new Map(), status: undefined };

/** Works out what the Node should carry. It reads nothing but its input. */
export function planLabels(input: PlanInput): Plan {
  const node = new OwnedNode(input.node, input.sources);
  const { offers, skipped } = collectOffers(input.sources, node, input.allowRestricted);
  const readings = new Map(input.sources.map((source) => [source.name, source.reading]));
  const changes: Change[] = [];
  const labels = new Map<string, string>();
  const published = new Map<string, Offer>();
  const leaving = new Map<string, { source: string; since: number }>();

  const publish = (key: string, offer: Offer) => {
    labels.set(key, offer.value);
    published.set(key, offer);
  };
  const hold = (key: string) => {
    const [value, source] = [node.labels.get(key), node.published.get(key)];
    if (value === undefined || source === undefined) return;
    published.set(key, { value, source });
    if (node.hasOurValue(key)) labels.set(key, value);
  };
  const change = (key: string, source: string, to: string | undefined) => {
    const wanted = { key, source, from: node.labels.get(key), to };
    if (input.isRefused?.(wanted)) {
      skipped.push({
        key,
        source,
        reason: 'refused',
        message: 'the API server refused the change',
      });
      hold(key);
      return;
    }
    changes.push(wanted);
    if (to !== undefined) publish(key, { value: to, source });
  };

  for (const [key, offer] of offers) {
    const current = node.labels.get(key);
    if (current === offer.value) {
      // Co-owning another writer's label would make their next change conflict.
      if (isOwnKey(key) || node.published.has(key)) publish(key, offer);
    } else if (node.mayWrite(key)) {
      change(key, offer.source, offer.value);
    } else {
      skipped.push(conflict(key, offer, `another writer set ${current}`));
    }
  }

  for (const [key, source] of node.published) {
    if (offers.has(key)) continue;
    // A source that this version lacks has no reading, and nor has a backfill: both are held.
    const reading = readings.get(source);
    if (!reading || !provesAbsence(reading, key)) {
      hold(key);
      continue;
    }
    const since = input.leaving?.get(key)?.since ?? reading.at;
    leaving.set(key, { source, since });
    if (reading.at < since + input.removalGrace) hold(key);
    else if (node.mayWrite(key)) change(key, source, undefined);
  }

  skipped.push(...unconfirmed(node, offers, input.sources));
  skipped.push(...stillSkipped(node, readings, skipped));

  return {
    changes: changes.toSorted((a, b) => compareText(a.key, b.key)),
    labels,
    evictions: changes
      .filter((c) => c.to === undefined && !node.isPrunable(c.key))
      .map((c) => c.key),
    skipped: sortSkipped(skipped),
    status: formatStatus({ ...sourceStatus(node.status, input.sources), published, skipped }),
    touchesLabels:
      changes.length > 0 ||
      [...node.labels.keys()].some((key) => labels.has(key) !== node.isApplied(key)),
    leaving,
  };
}

function provesAbsence(reading: Reading | undefined, key: string): boolean {
  return (
    reading?.state === 'disabled' || (reading?.state === 'ok' && !reading.unknown.includes(key))
  );
}

/** Labels in our domains that someone else set and that are not true of this host. */
function unconfirmed(
  node: OwnedNode,
  offers: ReadonlyMap<string, Offer>,
  sources: readonly Source[],
): Skipped[] {
  return [...node.labels.keys()]
    .filter((key) => isOwnKey(key) && !offers.has(key) && !node.published.has(key))
    .flatMap((key) => {
      const source = sources.find((candidate) => candidate.declares(key));
      const checked = source?.reading?.state === 'ok' && provesAbsence(source.reading, key);
      if (source && !checked) return [];
      const message = 'set by another writer, and not found on this host';
      return [{ key, source: source?.name ?? 'node', reason: 'unconfirmed', message } as const];
    });
}

/** While a source cannot tell, what it skipped stays skipped: a restart must change nothing. */
function stillSkipped(
  node: OwnedNode,
  readings: ReadonlyMap<string, Reading | undefined>,
  fresh: readonly Skipped[],
): Skipped[] {
  return node.status.skipped.filter(({ key, source, reason }) => {
    const reading = readings.get(source);
    if (!readings.has(source) || provesAbsence(reading, key) || reading?.labels.has(key))
      return false;
    if (reason === 'unconfirmed' && !node.labels.has(key)) return false;
    return !fresh.some((entry) => entry.key === key && entry.source === source);
  });
}

/** A source that has not answered yet keeps what the Node says of it. */
function sourceStatus(stored: Status, sources: readonly Source[]) {
  const states = new Map<string, SourceState>();
  const via = new Map<string, string>();
  const moreSkipped = new Map<string, number>();
  for (const { name, reading } of sources) {
    const state = reading?.state ?? stored.states.get(name);
    if (state) states.set(name, state);
    const input = reading?.via ?? stored.via.get(name);
    if (input && state !== 'disabled') via.set(name, input);
    const more = stored.moreSkipped.get(name);
    if (more && reading?.state !== 'ok' && reading?.state !== 'disabled')
      moreSkipped.set(name, more);
  }
  return { states, via, moreSkipped };
}
