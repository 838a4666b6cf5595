// Where a command that runs once gets its facts. Each waits for every probe, however slow.
import type { NodeView } from '../../kube/node-view.js';
import { UsageError } from '../../model/errors.js';
import { EMPTY_NODE, UNKNOWN_NODE } from '../../model/node.js';
import { evaluate, type Plan } from '../../plan/evaluate.js';
import { nodeContextFor } from '../../plan/node-context.js';
import { probesToRead } from '../../plan/probing.js';
import { readHost, type HostRequest } from '../../probes/read-host.js';
import type { HostFacts } from '../../probes/reading.js';
import type { Settings } from './settings.js';

export interface FactOptions {
  /** Also read the probes that nothing needs. */
  allFacts?: boolean;
  withEvidence?: boolean;
  /** The readings of NFD's objects, from the cluster or from files. */
  fromCluster?: HostFacts | Promise<HostFacts>;
}

export function requireLinux(): void {
  if (process.platform === 'linux') return;
  throw new UsageError(
    `this command probes the machine that it runs on, which must be a Linux node, and this is ${process.platform}. Commands that read a cluster or a snapshot work here: see hostcaps --help`,
  );
}

/** Probes that do not ask the Node run while it is still being fetched. */
export async function readThisHost(
  { config, probing }: Settings,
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
  const objects: HostFacts = (await fromCluster) ?? new Map();
  return new Map([
    ...objects,
    ...(await readHost(probesToRead(config, objects, allFacts), request)),
  ]);
}

/** Plans this host for an empty Node, or a snapshot's host for a Node that nothing is known of. */
export async function planWithoutNode(
  settings: Settings,
  snapshotFile: string | undefined,
  options: FactOptions = {},
): Promise<Plan> {
  const { config, nodeName: name } = settings;
  if (snapshotFile === undefined)
    return evaluate(await readThisHost(settings, undefined, options), config, {
      ...EMPTY_NODE,
      name,
    });
  const { facts } = (await import('./snapshot.js')).loadSnapshot(snapshotFile);
  const objects: HostFacts = (await options.fromCluster) ?? new Map();
  const wanted = new Set(
    probesToRead(config, objects, options.allFacts).map(({ probe }) => probe.name),
  );
  const replayed = [...facts].filter(([probe]) => wanted.has(probe));
  return evaluate(new Map([...objects, ...replayed]), config, { ...UNKNOWN_NODE, name });
}
