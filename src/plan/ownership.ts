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
import { parseTaintRecord } from '../model/taint-record.js';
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
}

/** The manager that the API server invents for what it finds after managedFields is cleared. */
export const PLACEHOLDER_MANAGER = 'before-first-apply';

/** Whether managedFields has the entry under our last apply. */
export function isAppliedIn(managers: NodeState['managers'], id: string): boolean {
  return managers.get(id)?.includes(FIELD_MANAGER) ?? false;
}

/**
 * Which of a Node's entries are ours. The status annotation and managedFields each record it, and
 * each can be lost, so either is enough. For a taint, the annotation that lists our taints takes the
 * place of managedFields. If both annotations are lost, a running agent goes by its memory.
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
    const hasLostRecords = this.status.states.size === 0 && node.taintRecord === undefined;
    // A Node that registers again brings its own taints, and has another uid.
    const ourTaints =
      hasLostRecords && taints && taints.uid === node.uid
        ? taints.ours
        : parseTaintRecord(node.taintRecord);
    for (const [id, value] of node.entries) {
      const record = this.status.published.get(id);
      const isInStatus =
        record && (this.#isOursToRepair(id) || this.#bearsOut(id, record.value, value));
      if (isInStatus || this.isApplied(id) || ourTaints.get(id) === value)
        this.published.set(id, record?.source);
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
   * would make their next apply conflict. NFD never applies, so we do co-own its entries. That is
   * how `nfd adopt` knows which of them we supply.
   */
  mayClaim(id: string): boolean {
    return isOwnEntry(id) || this.published.has(id) || this.trackedByNfd.has(id);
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
   * Whether removing the entry is ours to do. A kubelet that resets a resource to zero becomes its
   * manager, and a policy may then refuse the removal. No pod can use such a resource, so it stays.
   */
  mayRemove(id: string): boolean {
    const isLost = this.#isReset(id) && !isOwnEntry(id) && !this.isPrunable(id);
    return this.mayWrite(id) && !(isLost && this.barrierTo({ id, to: undefined }) === 'refused');
  }

  /** Whether the value on the Node is the one on record. The status leaves out a long value. */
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
