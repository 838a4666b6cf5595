import { isAgentless } from '../../../kube/agentless.js';
import type { FleetNode } from '../../../kube/fleet-nodes.js';
import { isInSpec, isPaused } from '../../../model/entries.js';
import { idOfSkipped } from '../../../model/skipped.js';
import { OwnedNode } from '../../../plan/ownership.js';
import { headingOf, type Status } from '../../../plan/status.js';
import { noteAgentless } from '../../inputs/open-fleet.js';
import { abridged, warn } from '../../render/output.js';

/** Sorts NFD's entries on one Node by what the agent there has said of them. */
function compare(name: string, owned: OwnedNode) {
  const { status } = owned;
  const ids = [...owned.trackedByNfd].filter((id) => owned.entries.has(id)).toSorted();
  const conflicts = new Map(
    status.skipped
      .filter(({ reason }) => reason === 'conflict')
      .map((skipped) => [idOfSkipped(skipped), skipped.message]),
  );
  // An entry on its way out is one that the agent no longer supplies.
  const matches = (id: string) =>
    (isInSpec(id) ? owned.published.has(id) : owned.isApplied(id)) &&
    !(status.leaving.has(id) || conflicts.has(id) || owned.isIgnored(id));
  return {
    name,
    nfdMode: givesNfdLabels(status),
    matched: ids.filter(matches),
    different: ids
      .filter((id) => conflicts.has(id))
      .map((key) => ({ key, detail: conflicts.get(key) ?? '' })),
    notSupplied: ids.filter((id) => !matches(id) && !conflicts.has(id)),
  };
}

function givesNfdLabels({ states, published, skipped }: Status): boolean {
  const sources = [...published.values(), ...skipped].map(({ source }) => source);
  return [...states.keys(), ...sources].some((source) => headingOf(source) === 'nfd');
}

export function survey({ view }: FleetNode) {
  const owned = new OwnedNode(view);
  return {
    comparison: compare(view.name, owned),
    states: owned.status.states,
    canHaveAgent: !isAgentless(view.entries),
    isPaused: isPaused(view.entries),
  };
}

export type Survey = ReturnType<typeof survey>;

export function warnOfNodes(surveys: readonly Survey[]): void {
  const names = (test: (each: Survey) => boolean) =>
    surveys.filter(test).map(({ comparison }) => comparison.name);
  const hasGaps = ({ comparison }: Survey) => comparison.notSupplied.length > 0;
  const inOtherModes = names(
    (each) => each.canHaveAgent && !each.comparison.nfdMode && hasGaps(each),
  );
  if (inOtherModes.length > 0)
    warn(`warning: no agent with nfd.labels has reported on ${abridged(inOtherModes)}`);
  const paused = names((each) => each.canHaveAgent && each.isPaused);
  if (paused.length > 0)
    warn(
      `warning: cannot tell what the agent would supply now on ${abridged(paused)}: it is paused`,
    );
  noteAgentless(names(({ canHaveAgent }) => !canHaveAgent));
  const labelled = names((each) => !each.canHaveAgent && hasGaps(each));
  if (labelled.length > 0)
    warn(`warning: NFD has labels on ${abridged(labelled)}, which nothing will keep up without it`);
}
