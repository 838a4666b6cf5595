import {
  IGNORE_ID,
  isInSpec,
  isOwnEntry,
  splitId,
  type Change,
  type Entries,
} from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { FIELD_MANAGER } from '../model/keys.js';
import type { NodeState } from '../model/node.js';
import { toTaint } from '../model/taints.js';
import { nfdTracking } from '../nfd/tracking.js';
import { parseStatus, type Status } from './status.js';

/** Whether the API server is known to refuse a change. */
export type IsRefused = (change: Pick<Change, 'id' | 'to'>) => boolean;

/** Why the API server would not take a change, if it would not. */
export type Barrier = (change: Pick<Change, 'id' | 'to'>) => 'refused' | 'too-large' | undefined;

/** What a running agent knows of the taints on the Node with this uid. */
export interface TaintMemory {
  uid: string | undefined;
  ours: Entries;
  /** They may be ours by a lost or outdated record, and their rules have yet to tell. */
  unclaimed: Entries;
}

/** The manager that the API server invents for what it finds after managedFields is cleared. */
export const PLACEHOLDER_MANAGER = 'before-first-apply';

/** Whether managedFields has the entry under our last apply. */
export function isAppliedIn(managers: NodeState['managers'], id: string): boolean {
  return managers.get(id)?.includes(FIELD_MANAGER) ?? false;
}

/**
 * Which of a Node's entries are ours. The status annotation and managedFields each record it, and
 * each can be lost, so either is enough. For a taint there is only the annotation, and what this
 * process remembers.
 */
export class OwnedNode {
  readonly name: string | undefined;
  readonly uid: string | undefined;
  readonly entries: Entries;
  readonly status: Status;
  readonly isUnknown: boolean;
  readonly barrierTo: Barrier;
  /** The entries on the Node that we published, and the source of each if it is on record. */
  readonly published = new Map<string, string | undefined>();
  /** NFD's record of its labels is an annotation; managedFields may not show them as its own. */
  readonly trackedByNfd: ReadonlySet<string>;
  /** The taints that may be ours by a lost or outdated record. A rule that gives one claims it. */
  readonly unclaimedTaints = new Map<string, string>();
  readonly #managers: NodeState['managers'];
  readonly #ignored: ReadonlySet<string>;

  constructor(node: NodeState, barrier: Barrier = () => undefined, taints?: TaintMemory) {
    this.name = node.name;
    this.uid = node.uid;
    this.isUnknown = node.isUnknown ?? false;
    this.barrierTo = barrier;
    this.entries = node.entries;
    this.status = parseStatus(node.status);
    this.#managers = node.managers;
    this.trackedByNfd = new Set(nfdTracking(node.entries).flatMap(([, keys]) => keys));
    this.#ignored = new Set(node.entries.get(IGNORE_ID)?.match(/[^\s,]+/g));
    // A Node that registers again brings its own taints.
    const recalled = taints?.uid === node.uid ? taints : undefined;
    // A prune leaves no status either, but nor does it leave any entry of ours.
    const hasLostRecord =
      !recalled &&
      this.status.states.size === 0 &&
      node.hasOurTaints &&
      [...node.entries.keys()].some((id) => this.isApplied(id) && !this.isIgnored(id));
    for (const [id, value] of node.entries) {
      const record = this.status.published.get(id);
      const isOurs = record
        ? this.#isOursToRepair(id) || this.#bearsOut(id, record.value, value)
        : recalled?.ours.get(id) === value;
      if (isOurs || this.isApplied(id)) this.published.set(id, record?.source);
      // A taint's record keeps the old value until the new one has been written.
      else if (record || hasLostRecord ? isInSpec(id) : recalled?.unclaimed.get(id) === value)
        this.unclaimedTaints.set(id, value);
    }
  }

  /** Whether the Node's administrator has taken the key over. */
  isIgnored(id: string): boolean {
    if (this.#ignored.size === 0) return false;
    const { kind, key } = splitId(id);
    return this.#ignored.has(key) || (kind === 'taint' && this.#ignored.has(toTaint(key).key));
  }

  /**
   * Whether an entry that has our value already is ours to keep. Co-owning another writer's entry
   * would make their next apply conflict. NFD never applies, and sharing its entries is what shows
   * that we can take them over.
   */
  mayClaim(id: string): boolean {
    return (
      isOwnEntry(id) ||
      this.published.has(id) ||
      this.trackedByNfd.has(id) ||
      this.unclaimedTaints.has(id)
    );
  }

  isApplied(id: string): boolean {
    return isAppliedIn(this.#managers, id);
  }

  /** Whether setting the entry would take nothing from another writer. */
  mayWrite(id: string): boolean {
    if (this.isIgnored(id)) return false;
    if (isOwnEntry(id) || !this.entries.has(id)) return true;
    return this.published.has(id) && (this.#isOursToRepair(id) || !this.#hasOtherWriter(id));
  }

  /** What keeps the entry from getting this value, if anything does. */
  obstacleTo(id: string, value: string): 'conflict' | ReturnType<Barrier> {
    if (this.entries.get(id) === value) return undefined;
    if (!this.mayWrite(id)) return 'conflict';
    return this.barrierTo({ id, to: value });
  }

  /** Whether the value on the Node is one that we wrote, and so is safe to send again. */
  hasOurValue(id: string): boolean {
    return this.published.has(id) && (this.isApplied(id) || !this.#hasOtherWriter(id));
  }

  /** Whether leaving the entry out of an apply is enough to remove it. */
  isPrunable(id: string): boolean {
    return this.isApplied(id) && this.#managers.get(id)?.length === 1;
  }

  /**
   * Whether removing the entry is ours to do. A reset makes it another manager's, which a policy
   * may protect. It then offers nothing to pods, so it can stay.
   */
  mayRemove(id: string): boolean {
    const isLost = this.#isReset(id) && !isOwnEntry(id) && !this.isPrunable(id);
    return this.mayWrite(id) && !(isLost && this.barrierTo({ id, to: undefined }) === 'refused');
  }

  /** A long value is not recorded. */
  #bearsOut(id: string, recorded: string | undefined, value: string): boolean {
    if (isInSpec(id)) return recorded === value;
    return (recorded ?? value) === value && !this.#hasOtherWriter(id);
  }

  #isOursToRepair(id: string): boolean {
    return this.#isReset(id) || isOwnEntry(id);
  }

  #isReset(id: string): boolean {
    return ENTRY_KINDS[splitId(id).kind].isReset?.(this.entries.get(id) ?? '') ?? false;
  }

  #hasOtherWriter(id: string): boolean {
    const managers = this.#managers.get(id) ?? [];
    return (
      this.trackedByNfd.has(id) ||
      managers.some((name) => name !== FIELD_MANAGER && name !== PLACEHOLDER_MANAGER)
    );
  }
}
