// A host's changes, of which a report keeps the ones that matter most.
import { groupBy } from '../model/collections.js';
import { clipped, jsonBytes, printable } from '../model/text.js';
import { aspectOf, type Scalar } from './aspects.js';
import { categoryOf, isMajor, nameOf, type Difference } from './differences.js';

const MAX_HISTORY_BYTES = 3000;
/** More than fit in those bytes, so no agent writes so many. */
const MAX_CHANGES_READ = 100;
const MAX_TEXT_LENGTH = 120;

export interface HostChange extends Difference {
  /** When the agent saw it, in RFC 3339. */
  time: string;
}

/** Oldest first. */
export function withChanges(
  history: readonly HostChange[],
  changes: readonly HostChange[],
): HostChange[] {
  const kept = [...history, ...changes.map(shortened)];
  let bytes = jsonBytes(kept);
  while (bytes > MAX_HISTORY_BYTES)
    bytes -= jsonBytes(kept.splice(kept.indexOf(leastMissed(kept)), 1)) - 1;
  return kept;
}

/** The oldest change of the busiest fact of the lowest rank, so that what flaps displaces only itself. */
function leastMissed(changes: HostChange[]): HostChange {
  const rankOf = (change: HostChange) =>
    Number(isMajor(change)) + Number(categoryOf(change.fact) !== 'activity');
  const lowest = Math.min(...changes.map(rankOf));
  const candidates = changes.filter((change) => rankOf(change) === lowest);
  const groups = [...groupBy(candidates, ({ fact }) => fact).values()];
  return groups.reduce((busiest, group) => (group.length > busiest.length ? group : busiest))[0];
}

function shortened({ time, fact, item, from, to }: HostChange): HostChange {
  const cut = <Value extends Scalar>(value: Value) =>
    typeof value === 'string' ? printable(clipped(value, MAX_TEXT_LENGTH)) : value;
  return {
    time,
    fact,
    ...(item !== undefined && { item: cut(item) }),
    from: cut(from),
    to: cut(to),
  };
}

/** The hardware that went after `since`, in milliseconds since 1970, and has not come back. */
export function lossesIn(history: readonly HostChange[], since: number): HostChange[] {
  const recent = history.filter(
    ({ fact, time }) => aspectOf(fact)?.canBeLost && Date.parse(time) >= since,
  );
  return [...groupBy(recent, ({ fact }) => fact).values()].flatMap((ofFact) => {
    const net = [...groupBy(ofFact, nameOf).values()].map((changes) => ({
      ...(changes.at(-1) ?? changes[0]),
      from: Math.max(...changes.map(({ from }) => Number(from))),
      gain: Number(changes.at(-1)?.to) - Number(changes[0].from),
    }));
    // A card that was swapped for another of its class is no loss.
    const classOf = ({ item = '' }: HostChange) => item.split(' ')[0];
    const isReplaced = (loss: HostChange) =>
      net
        .filter((other) => classOf(other) === classOf(loss) && other !== loss)
        .reduce((sum, { gain }) => sum + gain, 0) >=
      Number(loss.from) - Number(loss.to);
    return net
      .filter((change) => Number(change.to) < change.from && !isReplaced(change))
      .map(({ time, item, from, to, fact }) => ({ time, fact, item, from, to }));
  });
}

/** Leaves out whatever is not a change, and the oldest if there are too many. */
export function readHistory(stored: unknown): HostChange[] {
  const isScalar = (value: unknown) => ['string', 'number', 'boolean'].includes(typeof value);
  const newest = Array.isArray(stored) ? stored.slice(-MAX_CHANGES_READ) : [];
  return newest.filter((change): change is HostChange => {
    const { time, fact, item = '', from, to } = Object(change) as Record<string, unknown>;
    return (
      [time, fact, item].every((text) => typeof text === 'string') && [from, to].every(isScalar)
    );
  });
}
