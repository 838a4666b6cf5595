import { messageOf, UsageError } from '../../model/errors.js';
import { Fleet } from '../../kube/fleet.js';
import type { NodeSelection } from '../../kube/fleet-nodes.js';
import type { Dependent } from '../../kube/dependents.js';
import { table } from '../render/terminal.js';
import type { CommandOptions } from './command.js';
import { nodeNameOf } from './options.js';
import { abridged, showProgress, warn } from '../render/output.js';

export function openFleet({ kubeconfig, context }: CommandOptions): Fleet {
  return new Fleet(kubeconfig, context, { progress: showProgress, warn });
}

/** A variable such as NODE_NAME counts only where no flag chooses Nodes. */
export function selectionOf({
  nodeName,
  nodeNames,
  selector,
  allNodes,
}: CommandOptions): NodeSelection {
  if (allNodes && (nodeNames.length > 0 || selector !== undefined))
    throw new UsageError("--all-nodes cannot be used with a Node's name or -l");
  if (selector?.trim() === '')
    throw new UsageError('-l is empty; for every Node, pass --all-nodes');
  if (nodeNames.length > 0) return { selector, names: nodeNames };
  return allNodes || selector !== undefined || !nodeName ? { selector } : { names: [nodeName] };
}

/** For a command that has other arguments before the Nodes' names. */
export function selectionWith(options: CommandOptions, words: readonly string[]): NodeSelection {
  return selectionOf({ ...options, nodeNames: [...options.nodeNames, ...words.map(nodeNameOf)] });
}

/** A command that writes never takes the whole fleet by default. */
export function explicitSelectionOf(options: CommandOptions): NodeSelection {
  const selection = selectionOf(options);
  if (selection.names ?? selection.selector ?? options.allNodes) return selection;
  throw new UsageError('say which Nodes: their names, -l SELECTOR or --all-nodes');
}

export function dependentsTable(dependents: readonly Dependent[]): string | false {
  return (
    dependents.length > 0 &&
    table(
      ['KIND', 'NAME', 'DEPENDS ON'],
      dependents.map(({ kind, name, keys }) => [kind, name, keys.join(',')]),
    )
  );
}

export function warnOfUnlisted(kind: string, error: unknown): void {
  warn(`warning: cannot tell whether a ${kind} depends on these: ${messageOf(error)}`);
}

export function noteAgentless(names: readonly string[]): void {
  if (names.length > 0)
    warn(`note: left out Windows and virtual nodes, where no agent can run: ${abridged(names)}`);
}

export function reportFailures(failures: readonly [node: string, error: unknown][]): 0 | 1 {
  for (const [node, error] of failures) warn(`error: ${node}: ${messageOf(error)}`);
  return failures.length > 0 ? 1 : 0;
}
