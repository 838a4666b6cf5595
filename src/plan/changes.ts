// Sets, holds or removes each entry, according to its answer and to who owns it on the Node.
import { compareText } from '../model/collections.js';
import {
  ADOPTED_ID,
  isInSpec,
  isLabelId,
  splitId,
  type Change,
  type Entries,
} from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { skip, type Skipped } from '../model/skipped.js';
import { CONFIG_SOURCE, type Source } from '../model/source.js';
import {
  conflictWithWriter,
  type Answers,
  type Given,
  type LastKnown,
  type Recorded,
} from './answers.js';
import { UNRECORDED } from './last-known.js';
import type { OwnedNode } from './ownership.js';

/** How far an absent entry is through its grace. The status lists it from `announced` on. */
export type Grace = 'begun' | 'announced' | 'over';

export class Changes {
  readonly changes: Change[] = [];
  readonly skipped: Skipped[] = [];
  /** Every entry to send, because an apply drops what it omits. */
  readonly entries = new Map<string, string>();
  /** What the status is to record as ours. */
  readonly published = new Map<string, Recorded>();
  /** Our entries that are unknown, and for each a source that cannot tell. */
  readonly held = new Map<string, Source>();
  /** Our entries that are absent. */
  readonly leaving = new Map<string, Grace>();
  /** The values that the next plan can hold unknown entries at. */
  readonly lastKnown = new Map<string, Recorded>();
  readonly #answers: Answers;
  readonly #node: OwnedNode;

  constructor(
    answers: Answers,
    node: OwnedNode,
    lastKnown: LastKnown,
    graceOf: (id: string) => Grace,
  ) {
    this.#answers = answers;
    this.#node = node;

    for (const id of new Set([
      ...answers.givenIds(),
      ...node.published.keys(),
      ...lastKnown.keys(),
    ])) {
      const answer = answers.answer(id);
      if (node.isIgnored(id)) this.#letGo(id);
      else if (answer.state === 'present')
        this.#set(id, { value: answer.value, source: answer.source.name });
      else if (answer.state === 'unknown') this.#hold(id, answer.source, lastKnown.get(id));
      else if (node.published.has(id))
        this.#retire(id, answers.hasExpired(id) ? 'over' : graceOf(id));
    }
    for (const { name, lifts } of answers.sources)
      for (const id of lifts)
        if (node.entries.has(id) && !node.isIgnored(id)) this.#change(id, name, undefined);
    this.changes.sort((a, b) => compareText(a.id, b.id));
  }

  /**
   * The entries to remove by name. Omitting leaves an entry that has another manager. And omitting
   * our last entry in a part of the Node can make the server drop that whole part, with whatever in
   * it has no manager, as the capacity that a kubelet registers with has none.
   */
  evictions(): string[] {
    const keepsALabel = [...this.entries.keys()].some(isLabelId);
    const removed = this.changes.filter(({ to }) => to === undefined).map(({ id }) => id);
    return removed.filter((id) => !(isLabelId(id) && keepsALabel && this.#node.isPrunable(id)));
  }

  /** The taints that are on the Node now and stay ours, or are ours to change. */
  taintsOnNode(): Entries {
    const node = this.#node;
    const isOurs = (id: string, value: string) =>
      this.entries.get(id) === value ||
      (node.published.has(id) &&
        (this.published.has(id) || this.changes.some((change) => change.id === id)));
    return new Map([...node.entries].filter(([id, value]) => isInSpec(id) && isOurs(id, value)));
  }

  /** The entries that we supply and that NFD has listed as its own again since `nfd adopt`. */
  relistedByNfd(): string[] {
    const node = this.#node;
    if (!node.entries.has(ADOPTED_ID)) return [];
    return [...node.trackedByNfd].filter(
      (id) =>
        node.entries.has(id) &&
        this.entries.get(id) === node.entries.get(id) &&
        !this.leaving.has(id) &&
        !node.isIgnored(id),
    );
  }

  #set(id: string, given: Given): void {
    const [node, current] = [this.#node, this.#node.entries.get(id)];
    this.lastKnown.set(id, given);
    if (current === given.value) {
      if (node.mayClaim(id)) this.#publish(id, given);
    } else if (node.mayWrite(id)) {
      this.#change(id, given.source, given.value);
    } else {
      this.skipped.push(conflictWithWriter(id, given, current ?? ''));
      if (node.isPrunable(id)) this.#leaveAsItIs(id, given.source);
    }
  }

  /** An unknown entry keeps its last known value, which is put back if someone changes it. */
  #hold(id: string, undecided: Source, last: Recorded | undefined): void {
    const [source, value] = [last?.source || undecided.name, last?.value];
    // A pending source will answer soon, so nothing is repaired from an old value meanwhile.
    if (value !== undefined && undecided.state !== 'pending') this.#set(id, { source, value });
    else {
      this.#leaveAsItIs(id, source);
      if (last) this.lastKnown.set(id, { source, value });
      // The status keeps listing an entry that someone has removed, so that its value can be put back
      // and so that a source of lower rank does not fill the key.
      const isOfUse = value !== undefined || this.#answers.giversOf(id).length > 0;
      if (last && isOfUse && this.#node.status.published.has(id) && this.#node.mayWrite(id))
        this.published.set(id, { source, value });
    }
    if (this.published.has(id)) this.held.set(id, undecided);
  }

  /** The server removes what its only manager stops sending, so such an entry is sent as it is. */
  #letGo(id: string): void {
    // managedFields cannot show a taint as ours, so it stays on record even if its source is lost.
    if (isInSpec(id)) this.#leaveAsItIs(id, CONFIG_SOURCE);
    else if (this.#node.isPrunable(id)) this.#leaveAsItIs(id, UNRECORDED);
  }

  #retire(id: string, grace: Grace): void {
    const node = this.#node;
    const source = node.published.get(id) ?? this.#answers.ownerOf(id)?.name ?? CONFIG_SOURCE;
    this.leaving.set(id, grace);
    if (grace === 'over' && node.mayRemove(id)) this.#change(id, source, undefined);
    // Letting go of a label that NFD lists but does not manage would remove it.
    else if (grace !== 'over' || node.isPrunable(id)) this.#leaveAsItIs(id, source);
  }

  #change(id: string, source: string, to: string | undefined): void {
    const barrier = this.#node.barrierTo({ id, to });
    if (barrier) {
      const entry = splitId(id);
      const refusal = ENTRY_KINDS[entry.kind].refusalHint ?? 'the API server refused the change';
      const message = barrier === 'refused' ? refusal : 'the Node has no room for it';
      this.skipped.push(skip(entry, source, barrier, message));
      this.#leaveAsItIs(id, source);
      return;
    }
    this.changes.push({ id, source, from: this.#node.entries.get(id), to });
    if (to !== undefined) this.#publish(id, { value: to, source });
    // The status is written before the taints, so it lists none that is about to change. If the agent
    // stopped in between, such a listing could match a taint that another writer then sets.
    const isRepair = to !== undefined && this.#node.status.published.get(id)?.value === to;
    if (isInSpec(id) && !isRepair) this.published.delete(id);
  }

  #publish(id: string, given: Given): void {
    this.#send(id, given.value);
    if (given.source !== UNRECORDED) this.published.set(id, given);
  }

  #leaveAsItIs(id: string, likelySource: string): void {
    const [node, value] = [this.#node, this.#node.entries.get(id)];
    if (value === undefined || !node.published.has(id)) return;
    const source = node.published.get(id) ?? likelySource;
    const isOurValue = node.hasOurValue(id);
    const recorded = isOurValue ? value : node.status.published.get(id)?.value;
    if (source !== UNRECORDED) this.published.set(id, { value: recorded, source });
    if (isOurValue) this.#send(id, value);
  }

  /** Sending an entry claims it, which the server may refuse. Leaving it out then changes nothing. */
  #send(id: string, value: string): void {
    if (this.#node.isApplied(id) || this.#node.barrierTo({ id, to: value }) !== 'refused')
      this.entries.set(id, value);
  }
}
