import { eachNode } from '../../../kube/fleet-nodes.js';
import { isDnsSubdomain } from '../../../model/syntax.js';
import type { CommandOptions } from '../../inputs/command.js';
import { openFleet } from '../../inputs/open-fleet.js';
import { hasNodePrefix } from '../../inputs/options.js';
import { filterOf } from './expressions.js';

/** A filter and then Nodes, either of which may be left out. */
export async function readArguments(options: CommandOptions, words: string[]) {
  const [first, ...rest] = words;
  const isName = first !== undefined && (hasNodePrefix(first) || (await isNode(options, first)));
  return isName
    ? { filter: filterOf(undefined), nodes: words }
    : { filter: filterOf(first), nodes: rest };
}

/** Only the cluster can tell a name such as gpu-1 from a filter such as cpu.smt. */
async function isNode(options: CommandOptions, name: string): Promise<boolean> {
  if (!isDnsSubdomain(name)) return false;
  try {
    await eachNode(openFleet(options), { names: [name] }, { metadataOnly: true }).next();
    return true;
  } catch {
    return false;
  }
}
