// What one Node's agent would write under a config, worked out from its report.
import type { Config } from '../../../config/config.js';
import type { FleetHost } from '../../../kube/fleet-hosts.js';
import { describeValue, type Change } from '../../../model/entries.js';
import { idOfSkipped, type Skipped } from '../../../model/skipped.js';
import type { Source } from '../../../model/source.js';
import { evaluate, type Plan } from '../../../plan/evaluate.js';
import type { OwnedNode } from '../../../plan/ownership.js';
import { probesToRead } from '../../../plan/probing.js';
import type { HostFacts, Reading } from '../../../probes/reading.js';
import { factsOfReport } from '../../../report/format.js';
import { doubtsIn, type Doubt } from './doubts.js';
import { refuses } from './policy.js';
import type { Scenario } from './scenario.js';

const NO_REPORT: Reading = { state: 'unavailable', error: 'there is no report' };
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
  { policy, outdated, asksCloud }: Pick<Scenario, 'policy' | 'outdated' | 'asksCloud'>,
): Prediction & { plan: Plan } {
  const reported = report && factsOfReport(report);
  const facts = new Map(config.nfdObjects && objects);
  for (const { probe } of probesToRead(config, facts)) {
    const { name } = probe;
    const reading = reported?.get(name) ?? NO_REPORT;
    const cause =
      outdated.get(name) ??
      (name === 'cloud' && asksCloud && reading.state === 'disabled' && 'cloud');
    facts.set(
      name,
      cause ? { state: 'unavailable', error: `the value ${cause} changes what it finds` } : reading,
    );
  }
  const plan = evaluate(facts, config, view, {
    isRefused: policy && ((change) => refuses(policy, view, change)),
  });

  // The report and the Node's status each say what the agent found. The status also knows of facts that did not fit.
  const isAsOnHost = ({ name, state, error }: Source) =>
    error === reported?.get(name)?.error &&
    String(report?.spec.sources[name]).startsWith(state) &&
    (node.status.states.get(name) ?? state) === state;
  const doubts = doubtsIn(plan, node, isAsOnHost);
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

/** What the host's own sources already skip is for `status` to tell. */
function isWorthTelling(entry: Skipped, { answers }: Plan, { status }: OwnedNode): boolean {
  const kind = answers.sources.find(({ name }) => name === entry.source)?.kind;
  const isAskedFor = kind !== undefined && kind !== 'probe' && kind !== 'file';
  return (
    (isAskedFor && entry.reason !== 'overridden') ||
    !status.skipped.some((old) => isSameSkip(old, entry))
  );
}

export function isSameSkip(a: Skipped, b: Skipped): boolean {
  return a.reason === b.reason && a.source === b.source && idOfSkipped(a) === idOfSkipped(b);
}
