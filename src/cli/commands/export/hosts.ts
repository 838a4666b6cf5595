// Which hosts `export` is about: Nodes of the cluster, snapshots, or this host.
import fs from 'node:fs';
import { entryId } from '../../../model/entries.js';
import { messageOf, UsageError } from '../../../model/errors.js';
import { isDnsSubdomain } from '../../../model/syntax.js';
import { taintKey } from '../../../model/taints.js';
import type { CommandOptions } from '../../inputs/command.js';
import { planWithoutNode } from '../../inputs/one-shot.js';
import { nodeNameOf } from '../../inputs/options.js';
import { loadSettings } from '../../inputs/settings.js';
import { loadSnapshot } from '../../inputs/snapshot.js';
import { warn } from '../../render/output.js';
import type { Host } from './pinning.js';

export async function findHosts(
  options: CommandOptions,
  named: readonly string[],
): Promise<Host[]> {
  const { selector, allNodes, thisHost, hostRoot, kubeconfig, context } = options;
  const files = [...named.filter((each) => !namesNode(each)), ...(options.from ?? [])];
  const nodeNames = [...options.nodeNames, ...named.filter(namesNode).map(nodeNameOf)];
  const choosesNodes = nodeNames.length > 0 || selector !== undefined || allNodes;
  if ([choosesNodes, files.length > 0, thisHost].filter(Boolean).length > 1)
    throw new UsageError('give snapshots, Nodes or --this-host, and only one of those');
  if (files.length > 0) return files.map(fromSnapshot);
  // A host root can only mean this host, unless a cluster is named too.
  if (thisHost || (!choosesNodes && hostRoot !== '/' && !kubeconfig && !context))
    return [await probeThisHost(options)];

  const { publishedLabels } = await import('./published-labels.js');
  return publishedLabels({ ...options, nodeNames }).catch((error) => {
    if (choosesNodes || !(error instanceof UsageError)) throw error;
    throw new UsageError(`${messageOf(error)}. To export this host's labels, pass --this-host`);
  });
}

function namesNode(argument: string): boolean {
  if (fs.existsSync(argument) || argument.endsWith('.json')) return false;
  return argument.startsWith('node/') || isDnsSubdomain(argument);
}

function fromSnapshot(name: string): Host {
  const { labels, taints, facts } = loadSnapshot(name);
  const entries = new Map(labels);
  for (const { key, value = '', effect } of taints)
    entries.set(entryId('taint', taintKey(key, effect)), value);
  return { name, entries, cloud: facts.get('cloud')?.facts };
}

async function probeThisHost(options: CommandOptions): Promise<Host> {
  if (!options.thisHost) warn(`note: these are the labels of the host at ${options.hostRoot}`);
  const { entries, sources } = await planWithoutNode(await loadSettings(options), undefined);
  return { name: 'this host', entries, cloud: sources.find(({ name }) => name === 'cloud')?.facts };
}
