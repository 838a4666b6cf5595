// Gathers the Nodes that share an outcome. The result is what `-o json` prints.
import { compareText } from '../../../model/collections.js';
import { describeValue, splitId, type Change } from '../../../model/entries.js';
import { KINDS, type Kind } from '../../../model/entry-kinds.js';
import { idOfSkipped, type SkipReason } from '../../../model/skipped.js';
import type { Delay, Outcome } from './outcome.js';

export interface Key {
  kind: Kind;
  /** A taint's is KEY:EFFECT. */
  key: string;
}

export interface EntryChange extends Key {
  /** Null where the entry is not on the Node. */
  from: string | null;
  to: string | null;
  source: string;
}

export type OnNodes<Item> = Item & { nodes: string[] };

export class Tally {
  readonly changed: string[] = [];
  readonly unchanged: string[] = [];
  readonly #groups = new Grouping<{ changes: EntryChange[] }>();
  readonly #deferred = new Grouping<{ reason: Delay; changes: EntryChange[] }>();
  readonly #skipped = new Grouping<Key & { reason: SkipReason; source: string; message: string }>();
  readonly #unknown = new Grouping<{
    source: string;
    why: string;
    keys: Key[];
    prefixes: string[];
  }>();
  #count = 0;
  #unknownCount = 0;

  add(name: string, { changes, deferred, skipped, doubts }: Outcome): void {
    this.#count++;
    if (doubts.length > 0) this.#unknownCount++;
    if (changes.length > 0) {
      this.changed.push(name);
      this.#groups.add(name, { changes: shown(changes) });
    } else if (doubts.length + deferred.length === 0) this.unchanged.push(name);
    for (const [reason, waiting] of deferred)
      this.#deferred.add(name, { reason, changes: shown(waiting) });
    for (const entry of skipped) {
      const { reason, source, message } = entry;
      this.#skipped.add(name, { ...splitId(idOfSkipped(entry)), reason, source, message });
    }
    for (const { source, why, ids, prefixes } of doubts)
      this.#unknown.add(name, { source, why, keys: ids.map(splitId), prefixes });
  }

  result() {
    return {
      summary: {
        nodes: this.#count,
        changed: this.changed.length,
        unchanged: this.unchanged.length,
        unknown: this.#unknownCount,
      },
      groups: this.#groups.largestFirst(),
      deferred: this.#deferred.largestFirst(),
      skipped: this.#skipped.largestFirst().toSorted(byKey),
      unknown: this.#unknown.largestFirst(),
      unchanged: this.unchanged,
    };
  }
}

class Grouping<Item extends object> {
  readonly #groups = new Map<string, OnNodes<Item>>();

  add(node: string, item: Item): void {
    const text = JSON.stringify(item);
    const nodes = this.#groups.get(text)?.nodes;
    if (!nodes) this.#groups.set(text, { ...item, nodes: [node] });
    else if (nodes.at(-1) !== node) nodes.push(node);
  }

  /** Nodes come in the order of their names, which settles a tie. */
  largestFirst(): OnNodes<Item>[] {
    return [...this.#groups.values()].toSorted((a, b) => b.nodes.length - a.nodes.length);
  }
}

function shown(changes: readonly Change[]): EntryChange[] {
  return changes
    .map(({ id, from, to, source }) => ({
      ...splitId(id),
      from: from === undefined ? null : describeValue(id, from),
      to: to === undefined ? null : describeValue(id, to),
      source,
    }))
    .toSorted(byKey);
}

function byKey(a: Key, b: Key): number {
  return KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareText(a.key, b.key);
}
