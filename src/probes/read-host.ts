import { Evidence } from '../host/evidence.js';
import { Host, type HostOptions } from '../host/host.js';
import type { Demand } from './demand.js';
import type { NodeContext, Probe, ProbeOptions } from './probe.js';
import { soundFacts, takeReading, type HostFacts, type Reading } from './reading.js';

export interface ProbeSettings {
  host: HostOptions;
  options: ProbeOptions;
}

export interface ProbeJob {
  probe: Probe;
  demand: Demand;
}

export interface HostRequest extends ProbeSettings {
  /** Only the probes that ask the Node wait for this. */
  nodeContext?: (probe: Probe) => Promise<NodeContext | undefined>;
  withEvidence?: boolean;
}

/** Reads each probe once, and waits for all of them. `earlier` has what they may need of others. */
export async function readHost(
  jobs: readonly ProbeJob[],
  request: HostRequest,
  earlier: HostFacts = new Map(),
): Promise<HostFacts> {
  const shared = new Host(request.host);
  const readings = new Map<string, Promise<Reading>>();

  const read = async ({ probe, demand }: ProbeJob) => {
    const needed = new Map<string, Reading | undefined>();
    for (const name of probe.needs ?? [])
      needed.set(name, (await readings.get(name)) ?? earlier.get(name));
    return takeReading(probe, {
      host: request.withEvidence ? new Host(request.host, new Evidence()) : shared,
      options: request.options,
      demand,
      node: probe.usesNode ? await request.nodeContext?.(probe) : undefined,
      factsOf: (name) => soundFacts(needed.get(name)),
      remember: (_, readValue) => readValue(),
      readAgain: () => {},
    });
  };
  for (const job of jobs) readings.set(job.probe.name, read(job));
  return new Map(
    await Promise.all([...readings].map(async ([name, reading]) => [name, await reading] as const)),
  );
}
