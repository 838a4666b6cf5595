// The report's part of `--once`. It comes after the Node's, and its failure is only a warning.
import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../agent/node-writer.js';
import { reportProblem, ReportWriter } from '../../agent/reports/writer.js';
import type { Connection } from '../../kube/connection.js';
import type { NodeClient } from '../../kube/node-client.js';
import type { Log } from '../../model/log.js';
import { nodeContextFor } from '../../plan/node-context.js';
import { configInPools, probesForReport, probesToRead } from '../../plan/probing.js';
import { readHost } from '../../probes/read-host.js';
import type { HostFacts } from '../../probes/reading.js';
import type { Settings } from '../inputs/settings.js';

interface Parts {
  connection: Connection;
  client: NodeClient;
  facts: HostFacts;
  /** An earlier run kept a report. */
  mayExist: boolean;
}

/** Resolves to whether the report is left out of date, if that can be told. */
export async function reportOnce(
  { connection, client, facts, mayExist }: Parts,
  outcome: Outcome,
  settings: Settings,
  log: Log,
): Promise<boolean | undefined> {
  const [{ config, probing }, { node, plan }] = [settings, outcome];
  const writer = new ReportWriter(connection, client, log, mayExist);
  if (!config.report) return writer.remove().then(() => undefined);
  try {
    const [all] = await Promise.all([withTheRest(facts, outcome, settings), writer.mirror.read()]);
    const draft = writer.draft({
      node,
      facts: all,
      config,
      pools: plan.pools,
      options: probing.options,
    });
    if (draft.reasons.length > 0) await writer.write(draft);
    await writer.announce(node);
    return false;
  } catch (error) {
    log('warn', 'cannot write the report', { error: reportProblem(error) });
    return writer.isLeftStaleBy(error) || undefined;
  }
}

async function withTheRest(facts: HostFacts, { node, plan }: Outcome, settings: Settings) {
  const config = configInPools(settings.config, facts, plan.pools);
  const done = probesToRead(config, facts);
  const jobs = probesForReport(config, facts).filter(
    ({ probe, demand }) =>
      !done.some((job) => job.probe === probe && isDeepStrictEqual(job.demand, demand)),
  );
  const rest = await readHost(
    jobs,
    { ...settings.probing, nodeContext: (probe) => Promise.resolve(nodeContextFor(probe, node)) },
    facts,
  );
  return new Map([...facts, ...rest]);
}
