import { eachHost } from '../../kube/fleet-hosts.js';
import type { HostReport } from '../../report/format.js';
import { warningOfPaused, whyNoReport, type UnknownNode } from '../render/unknown.js';
import type { CommandOptions } from './command.js';
import { openFleet } from './open-fleet.js';

/** The reports of these Nodes, and the Nodes that have none. Throws if a Node does not exist. */
export async function readReports(options: CommandOptions, names: readonly string[]) {
  const reports = new Map<string, HostReport>();
  const unknown: UnknownNode[] = [];
  const hosts = eachHost(openFleet(options), { names });
  for await (const host of warningOfPaused(hosts)) {
    if (host.report) reports.set(host.name, host.report);
    else unknown.push({ name: host.name, reason: whyNoReport(host) });
  }
  return { reports, unknown };
}
