// Where a command that runs once gets its facts. Each waits for every probe, however slow.
import { isDeepStrictEqual } from 'node:util';
import type { NodeView } from '../../kube/node-view.js';
import { UsageError } from '../../model/errors.js';
import { EMPTY_NODE, UNKNOWN_NODE } from '../../model/node.js';
import { OBJECT_READINGS } from '../../nfd/objects/readings.js';
import { evaluate, type Plan } from '../../plan/evaluate.js';
import { nodeContextFor } from '../../plan/node-context.js';
import type { Membership } from '../../plan/pools.js';
import { configInPools, probesToRead } from '../../plan/probing.js';
import type { Demand } from '../../probes/demand.js';
import type { Probe } from '../../probes/probe.js';
import { readHost, type HostRequest, type ProbeJob } from '../../probes/read-host.js';
import type { HostFacts, Reading } from '../../probes/reading.js';
import type { Settings } from './settings.js';

export interface FactOptions {
  /** Also read the probes that nothing needs. */
  allFacts?: boolean;
  withEvidence?: boolean;
  /** The readings of NFD's objects, from the cluster or from files. */
  fromCluster?: HostFacts | Promise<HostFacts>;
}

const UNASKED: HostFacts = new Map(
  OBJECT_READINGS.map((name) => [
    name,
    { state: 'unavailable', error: 'no cluster was asked; --nfd-objects reads objects from files' },
  ]),
);

export function requireLinux(): void {
  if (process.platform === 'linux') return;
  throw new UsageError(
    `this command probes the machine that it runs on, which must be a Linux node, and this is ${process.platform}. Commands that read a cluster or a snapshot work here: see hostcaps --help`,
  );
}

/** Probes that do not depend on the cluster run while it is still being asked. */
export async function readThisHost(
  { config, probing, nodeName: name }: Settings,
  node: Promise<NodeView | undefined> | undefined,
  { allFacts, withEvidence, fromCluster }: FactOptions = {},
): Promise<HostFacts> {
  requireLinux();
  const request: HostRequest = {
    ...probing,
    withEvidence,
    async nodeContext(probe) {
      const view = await node;
      return view && nodeContextFor(probe, view);
    },
  };
  const facts = new Map<string, Reading>();
  const done = new Map<Probe, Demand>();
  const isNew = ({ probe, demand }: ProbeJob) => !isDeepStrictEqual(done.get(probe), demand);
  const readWhatIsLacking = async (pools?: readonly Membership[]) => {
    const wanted = probesToRead(configInPools(config, facts, pools), facts, allFacts);
    const names = wanted.filter(isNew).map(({ probe }) => probe.name);
    const jobs = wanted.filter(({ probe }) =>
      [probe.name, ...(probe.needs ?? [])].some((each) => names.includes(each)),
    );
    for (const { probe, demand } of jobs) done.set(probe, demand);
    for (const [probe, reading] of await readHost(jobs, request, facts)) facts.set(probe, reading);
  };

  const [objects] = await Promise.all([fromCluster, readWhatIsLacking()]);
  for (const [source, reading] of objects ?? []) facts.set(source, reading);
  if (objects) await readWhatIsLacking();
  if (config.pools.length > 0)
    await readWhatIsLacking(evaluate(facts, config, (await node) ?? { ...EMPTY_NODE, name }).pools);
  return facts;
}

/** Plans this host for an empty Node, or a snapshot's host for a Node that nothing is known of. */
export async function planWithoutNode(
  settings: Settings,
  snapshotFile: string | undefined,
  options: FactOptions = {},
): Promise<Plan> {
  const { config, nodeName: name } = settings;
  const fromCluster = options.fromCluster ?? settings.fromFiles ?? (config.nfdObjects && UNASKED);
  if (snapshotFile === undefined)
    return evaluate(await readThisHost(settings, undefined, { ...options, fromCluster }), config, {
      ...EMPTY_NODE,
      name,
    });
  const { facts } = (await import('./snapshot.js')).loadSnapshot(snapshotFile);
  const objects: HostFacts = (await fromCluster) ?? new Map();
  const wanted = new Set(
    probesToRead(config, objects, options.allFacts).map(({ probe }) => probe.name),
  );
  const replayed = [...facts].filter(([probe]) => wanted.has(probe));
  return evaluate(new Map([...objects, ...replayed]), config, { ...UNKNOWN_NODE, name });
}
