// What the chart's admission policy refuses of the changes that an agent can plan.
// test/cluster/plan-policy.test.ts holds this against the real policy.
import { splitId, type Change } from '../../../model/entries.js';
import type { Kind } from '../../../model/entry-kinds.js';
import { BETA_KEYS, FIELD_MANAGER, isInDomain, STARTUP_TAINT } from '../../../model/keys.js';
import type { NodeState } from '../../../model/node.js';
import { ownerOf } from '../../../model/restricted.js';
import { toTaint } from '../../../model/taints.js';
import { PLACEHOLDER_MANAGER } from '../../../plan/ownership.js';

const NFD_RECORDS = 'nfd.node.kubernetes.io';

export interface Policy {
  /** The keys that the agent is free to write. A taint's is without its effect. */
  named: Record<Kind, ReadonlySet<string>>;
  /** For labels, annotations and resources. Subdomains count. */
  domains: readonly string[];
  taintDomains: readonly string[];
  /** With nfd.objects, it may write any unrestricted key that is nobody else's. */
  isOpen: boolean;
  /** Whether it may remove a taint that it may not write. */
  mayLift(key: string): boolean;
}

export function mayWriteTaint({ named, taintDomains }: Policy, key: string): boolean {
  return key !== STARTUP_TAINT && (named.taint.has(key) || isInAny(key, taintDomains));
}

export function refuses(policy: Policy, node: NodeState, { id, to }: Pick<Change, 'id' | 'to'>) {
  const current = node.entries.get(id);
  if (current === to) return false;
  const { kind, key } = splitId(id);
  if (kind === 'taint') {
    const taint = toTaint(key).key;
    return !mayWriteTaint(policy, taint) && !(to === undefined && policy.mayLift(taint));
  }
  if (policy.named[kind].has(key)) return false;
  const managers = node.managers.get(id) ?? [];
  const isApplied = managers.includes(FIELD_MANAGER);
  const isShared = managers.some((name) => ![FIELD_MANAGER, PLACEHOLDER_MANAGER].includes(name));
  if (kind === 'condition') return !(to === undefined && isApplied && !isShared);
  if (isInAny(key, policy.domains)) return false;
  if (kind === 'label' && BETA_KEYS.has(key))
    return current !== undefined && !(isApplied && managers.length === 1);
  if (to === undefined && isApplied && !isShared) return false;

  if (!policy.isOpen || ownerOf(key) || BETA_KEYS.has(key) || isInDomain(key, NFD_RECORDS))
    return true;
  if (current === undefined || (kind === 'resource' && current === '0')) return false;
  return isShared || !(isApplied || wasCleared(node));
}

function wasCleared({ managers }: NodeState): boolean {
  return (
    [...managers.values()].some((names) => names.includes(PLACEHOLDER_MANAGER)) ||
    managers.size === 0
  );
}

function isInAny(key: string, domains: readonly string[]): boolean {
  return domains.some((domain) => isInDomain(key, domain));
}
