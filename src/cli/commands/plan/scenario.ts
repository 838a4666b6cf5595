// All that is the same for each Node: the files, and what they leave as the cluster has it.
import type { Config } from '../../../config/config.js';
import { ConfigFile } from '../../../config/file.js';
import type { Fleet } from '../../../kube/fleet.js';
import type { NfdMapping } from '../../../nfd/mapping.js';
import type { NfdObjects } from '../../../nfd/objects/objects.js';
import { NFD_NODE_FEATURES, NFD_RULES } from '../../../nfd/objects/readings.js';
import { underFlags } from '../../inputs/settings.js';
import { listObjects, type FleetObjects } from './fleet-objects.js';
import { Installed, read, type Found } from './installed.js';
import { notesOn } from './notes.js';
import { outdatedProbes, settingsOfDaemonSet } from './pod-settings.js';
import { policyOfObject } from './policy-of-object.js';
import { policyOfValues } from './policy-of-values.js';
import { mayWriteTaint, type Policy } from './policy.js';
import type { Proposal } from './proposal.js';

export interface Scenario {
  /** The config of the files, or else the one in force. Undefined if that is not known. */
  config: Config | undefined;
  isConfigNew: boolean;
  policy: Policy | undefined;
  /** For each probe whose reported facts would no longer hold, the value that is the cause. */
  outdated: ReadonlyMap<string, string>;
  /** The files have the agent ask a cloud, and no DaemonSet shows that it does so today. */
  asksCloud: boolean;
  objects: FleetObjects | undefined;
  /** Set if the files have objects of NFD's. These stand in for settings that are off or unknown. */
  preview: { nfdObjects: NfdObjects; nfd: NfdMapping; names: ReadonlySet<string> } | undefined;
  /** What could not be found out. */
  gaps: string[];
  notes: string[];
}

export async function scenarioOf(
  fleet: Fleet,
  proposal: Proposal,
  options: { config?: string; release?: string },
): Promise<Scenario> {
  const installed = new Installed(fleet, options.release);
  const [found, policy, daemonSet] = await Promise.all([
    configFor(proposal, options.config, installed),
    policyFor(proposal, installed),
    installed.daemonSet(),
  ]);
  const podNow = daemonSet.value && settingsOfDaemonSet(daemonSet.value);
  const { cloud } = proposal.pod ?? podNow ?? {};
  const config = found.value && underFlags(found.value, { cloud: cloud ?? 'auto' });
  const hasObjects = proposal.nfdObjects.length > 0;
  const objects = hasObjects || config?.nfdObjects ? await listObjects(fleet, proposal) : undefined;

  const gaps = policy.whyUnknown
    ? [`which keys the admission policy would refuse: ${policy.whyUnknown}`]
    : [];
  return {
    config,
    isConfigNew: proposal.config !== undefined,
    policy: policy.value,
    outdated: podNow && proposal.pod ? outdatedProbes(podNow, proposal.pod) : new Map(),
    asksCloud: cloud !== undefined && cloud !== 'none' && !podNow,
    objects,
    preview: hasObjects ? await previewOf(proposal) : undefined,
    gaps,
    notes: notesOn(proposal, found, policy.value, objects),
  };
}

async function configFor(
  { config }: Proposal,
  file: string | undefined,
  installed: Installed,
): Promise<Found<Config>> {
  if (config) return { value: config };
  if (file === undefined) return installed.config();
  const value = await new ConfigFile(file).load();
  return value.isEmpty ? { whyUnknown: `${file} is empty` } : { value };
}

async function policyFor(
  { values, policy }: Proposal,
  installed: Installed,
): Promise<Found<Policy>> {
  if (policy) return read({ value: policy }, policyOfObject);
  const found = await installed.policy();
  if (!values) return found;
  const before = found.value;
  // With no policy to go by, a taint that an agent has on record is one that it was allowed.
  const wasAllowed = (key: string) => !before || mayWriteTaint(before, key) || before.mayLift(key);
  return { value: policyOfValues(values, wasAllowed) };
}

async function previewOf({ nfdObjects: proposed }: Proposal): Promise<Scenario['preview']> {
  const [{ nfdObjects }, { nfdMapping }] = await Promise.all([
    import('../../../nfd/objects/objects.js'),
    import('../../../nfd/mapping.js'),
  ]);
  const names = proposed.map(([, { metadata }]) =>
    metadata.namespace
      ? `${NFD_NODE_FEATURES}:${metadata.namespace}/${metadata.name}`
      : `${NFD_RULES}:${metadata.name}`,
  );
  return { nfdObjects: nfdObjects({ taints: true }), nfd: nfdMapping({}), names: new Set(names) };
}
