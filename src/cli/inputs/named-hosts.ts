import { eachHost, type FleetHost } from '../../kube/fleet-hosts.js';
import { warningOfPaused, whyNoReport, type UnknownNode } from '../render/unknown.js';
import type { CommandOptions } from './command.js';
import { openFleet } from './open-fleet.js';

/** These Nodes by name, and those whose report cannot be used. Throws if a Node does not exist. */
export async function readHosts(options: CommandOptions, names: readonly string[]) {
  const hosts = new Map<string, FleetHost>();
  const unknown: UnknownNode[] = [];
  for await (const host of warningOfPaused(eachHost(openFleet(options), { names }))) {
    hosts.set(host.name, host);
    if (!host.report) unknown.push({ name: host.name, reason: whyNoReport(host) });
  }
  return { hosts, unknown };
}
