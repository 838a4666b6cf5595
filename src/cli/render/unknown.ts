// How the commands that read reports say what they cannot tell.
import { isAgentless } from '../../kube/agentless.js';
import { WHY_NO_REPORT, type FleetHost } from '../../kube/fleet-hosts.js';
import { groupBy } from '../../model/collections.js';
import { isPaused } from '../../model/entries.js';
import { PAUSED_ANNOTATION } from '../../model/keys.js';
import { abridged, warn } from './output.js';
import { hasHeaders, paint } from './terminal.js';

export interface UnknownNode {
  name: string;
  reason: string;
}

export function whyNoReport({ view, whyNoReport: why = 'none' }: FleetHost): string {
  return why === 'none' && isAgentless(view.entries)
    ? 'no agent can run on it'
    : WHY_NO_REPORT[why];
}

/** For sources that have failed on a host. */
export function failureOf(name: string, sources: readonly string[]): UnknownNode {
  return { name, reason: `its agent failed to read ${sources.join(', ')}` };
}

/** Passes the hosts on, and then names the paused ones, or only those among `names`. */
export async function* warningOfPaused(hosts: AsyncIterable<FleetHost>, names?: readonly string[]) {
  const paused: string[] = [];
  for await (const host of hosts) {
    if (host.report && isPausedHost(host) && names?.includes(host.name) !== false)
      paused.push(host.name);
    yield host;
  }
  if (paused.length > 0)
    warn(`warning: a paused Node's report shows no change since the pause: ${abridged(paused)}`);
}

/** Few Nodes are worth a view. */
export function isPausedHost(host: FleetHost): boolean {
  return PAUSED_ANNOTATION in (host.raw.metadata?.annotations ?? {}) && isPaused(host.view.entries);
}

/** One line for each reason. */
export function unknownLines(nodes: readonly UnknownNode[], list = abridged): string[] {
  return [...groupBy(nodes, ({ reason }) => reason)].map(
    ([reason, group]) => `Unknown: ${list(group.map(({ name }) => name))} (${reason})`,
  );
}

/** For a format that has only names. It leaves none out. */
export function warnOfUnknown(nodes: readonly UnknownNode[]): void {
  for (const line of unknownLines(nodes, (names) => names.join(','))) warn(line);
}

/** Lines below a table. With --no-headers they go to stderr, so that a script gets only rows. */
export function notes(lines: readonly string[]): string | false {
  if (hasHeaders()) return lines.map((line) => `${paint('yellow', line)}\n`).join('');
  for (const line of lines) warn(line);
  return false;
}
