// Remarks on why a plan may show less than its reader expects.
import type { Config } from '../../../config/config.js';
import type { RuleObjectSpec } from '../../../nfd/objects/specs.js';
import type { FleetObjects } from './fleet-objects.js';
import type { Found } from './installed.js';
import type { Policy } from './policy.js';
import type { Proposal } from './proposal.js';

export function notesOn(
  proposal: Proposal,
  { value: config, whyUnknown = 'the cluster has no ConfigMap of the chart' }: Found<Config>,
  policy: Policy | undefined,
  objects: FleetObjects | undefined,
): string[] {
  const givesTaints = proposal.nfdObjects.some(([, { spec }]) =>
    (spec as RuleObjectSpec | undefined)?.rules?.some(({ taints }) => taints?.length),
  );
  const notes = [
    !config &&
      `The config in force is not known (${whyUnknown}), so this shows only what the objects change. --config names it.`,
    givesTaints &&
      config?.nfdObjects?.hasTaints === false &&
      "The objects' taints are left out, since nfd.taints is off.",
    proposal.config?.nfdObjects !== undefined &&
      policy?.isOpen === false &&
      "The installed chart lacks config.nfd.objects, which gives the agents the right to list NFD's objects. Until they have it, they remove nothing that those could give.",
    ...(objects?.missingCrds ?? []).map(
      (error) => `The agents would remove nothing that NFD's objects could give, as they ${error}.`,
    ),
  ];
  return notes.filter((note) => note !== false);
}
