import { BACKFILL_SOURCE, BETA_KEYS, CONFIG_SOURCE, FIELD_MANAGER, isOwnKey } from './keys.js';
import { parseStatus, type Status } from './status.js';
import type { Labels, NodeState, Source } from './types.js';

/** The manager that the API server invents for labels it finds after managedFields is cleared. */
const PLACEHOLDER_MANAGER = 'before-first-apply';

/**
 * Which of a Node's labels are ours. The status annotation and managedFields each record it, and
 * each can be lost, so either is enough.
 */
export class OwnedNode {
  readonly labels: Labels;
  readonly status: Status;
  /** The labels on the Node that we published, and the source of each. */
  readonly published = new Map<string, string>();
  readonly #managers: NodeState['managers'];

  constructor(node: NodeState, sources: readonly Source[]) {
    this.labels = node.labels;
    this.status = parseStatus(node.status);
    this.#managers = node.managers;
    for (const [key, value] of node.labels) {
      const record = this.status.published.get(key);
      const recorded =
        record && (isOwnKey(key) || (record.value === value && !this.#hasOtherWriter(key)));
      if (recorded || this.isApplied(key)) {
        this.published.set(key, record?.source ?? likelySource(key, node.labels, sources));
      }
    }
  }

  /** Whether managedFields has the key under our last apply. */
  isApplied(key: string): boolean {
    return this.#managers.get(key)?.includes(FIELD_MANAGER) ?? false;
  }

  /** Whether setting the key would take nothing from another writer. */
  mayWrite(key: string): boolean {
    if (isOwnKey(key) || !this.labels.has(key)) return true;
    return this.published.has(key) && !this.#hasOtherWriter(key);
  }

  /** Whether the value on the Node is one that we wrote, and so is safe to send again. */
  hasOurValue(key: string): boolean {
    return this.published.has(key) && (this.isApplied(key) || !this.#hasOtherWriter(key));
  }

  /** Whether leaving the key out of an apply is enough to remove it. */
  isPrunable(key: string): boolean {
    return this.isApplied(key) && this.#managers.get(key)?.length === 1;
  }

  #hasOtherWriter(key: string): boolean {
    const managers = this.#managers.get(key) ?? [];
    return managers.some((name) => name !== FIELD_MANAGER && name !== PLACEHOLDER_MANAGER);
  }
}

function likelySource(key: string, labels: Labels, sources: readonly Source[]): string {
  if (labels.has(BETA_KEYS.get(key) ?? '')) return BACKFILL_SOURCE;
  return sources.find((source) => source.declares(key))?.name ?? CONFIG_SOURCE;
}
