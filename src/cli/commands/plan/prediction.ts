// What one Node's agent would write under a config, worked out from its report.
import type { Config } from '../../../config/config.js';
import type { FleetHost } from '../../../kube/fleet-hosts.js';
import { describeValue, type Change } from '../../../model/entries.js';
import { idOfSkipped, type Skipped } from '../../../model/skipped.js';
import { evaluate, type Plan } from '../../../plan/evaluate.js';
import type { OwnedNode } from '../../../plan/ownership.js';
import { configInPools } from '../../../plan/probing.js';
import type { HostFacts } from '../../../probes/reading.js';
import { doubtsIn, type Doubt } from './doubts.js';
import { ExpectedFacts, type PodChanges } from './expected-facts.js';
import { refuses } from './policy.js';
import type { Scenario } from './scenario.js';

const REFUSED = 'the admission policy does not allow it';

export interface Prediction {
  changes: Change[];
  skipped: Skipped[];
  doubts: Doubt[];
}

export function predict(
  { view, report }: FleetHost,
  node: OwnedNode,
  config: Config,
  objects: HostFacts | undefined,
  { policy, ...pod }: PodChanges & Pick<Scenario, 'policy'>,
): Prediction & { plan: Plan } {
  const expected = new ExpectedFacts(report, node.status, pod);
  const listed: HostFacts = (config.nfdObjects && objects) ?? new Map();
  const planWithout = (off: readonly string[]) =>
    evaluate(expected.under(config, listed, off), config, view, {
      isRefused: policy && ((change) => refuses(policy, view, change)),
    });
  let plan = planWithout(config.disabledProbes);
  // Which probes a Node's pools turn off is known only from a plan.
  if (plan.pools.some(({ pool, isIn }) => isIn !== false && pool.disabledProbes.length > 0))
    plan = planWithout(configInPools(config, listed, plan.pools).disabledProbes);

  const doubts = doubtsIn(plan, node, (source) => expected.isAsOnHost(source));
  const unknown = new Set(doubts.flatMap(({ ids }) => ids));
  return {
    plan,
    changes: plan.changes.filter((change) => !unknown.has(change.id) && isVisible(change)),
    skipped: plan.skipped
      .filter((entry) => !unknown.has(idOfSkipped(entry)) && isWorthTelling(entry, plan, node))
      .map((entry) => (entry.reason === 'refused' ? { ...entry, message: REFUSED } : entry)),
    doubts,
  };
}

/** A condition that keeps its status is no change, whatever becomes of its message. */
function isVisible({ id, from, to }: Change): boolean {
  return (
    from === undefined || to === undefined || describeValue(id, from) !== describeValue(id, to)
  );
}

/** What the host's own sources already skip is for `status` to tell, unless the policy is the cause. */
function isWorthTelling(entry: Skipped, { answers }: Plan, { status }: OwnedNode): boolean {
  const kind = answers.sources.find(({ name }) => name === entry.source)?.kind;
  const isAskedFor = kind !== undefined && kind !== 'probe' && kind !== 'file';
  return (
    entry.reason === 'refused' ||
    (isAskedFor && entry.reason !== 'overridden') ||
    !status.skipped.some((old) => isSameSkip(old, entry))
  );
}

export function isSameSkip(a: Skipped, b: Skipped): boolean {
  return a.reason === b.reason && a.source === b.source && idOfSkipped(a) === idOfSkipped(b);
}
