import { NodeWriter } from '../../agent/node-writer.js';
import { requireOwnNode } from '../../agent/own-node.js';
import type { Log } from '../../model/log.js';
import { wasReporting } from '../../plan/agent-marks.js';
import { evaluate } from '../../plan/evaluate.js';
import { parseStatus } from '../../plan/status.js';
import { readHostAndNode } from '../inputs/connect.js';
import type { Options } from '../inputs/options.js';
import type { Settings } from '../inputs/settings.js';

export async function once(options: Options, settings: Settings, log: Log): Promise<void> {
  const { connection, mirror, facts, ids } = await readHostAndNode(options, settings);
  const writer = new NodeWriter(mirror, log);
  const { config } = settings;
  const mayExist = wasReporting(parseStatus(mirror.node?.status));
  // A pod that runs once is no agent to look for.
  const isInPod = settings.probing.host.inPod ? undefined : false;
  const update = (isReportStale?: boolean) =>
    writer.update({
      plan(node, server) {
        // The Node may have been replaced since it was first read.
        requireOwnNode(ids, node);
        return evaluate(facts, config, node, { ...server, isInPod, isReportStale });
      },
    });
  const outcome = await update();
  if ((config.report || mayExist) && !outcome.plan.isPaused && !config.isEmpty) {
    const { reportOnce } = await import('./once-report.js');
    const parts = { connection, client: mirror.client, facts, mayExist };
    const isStale = await reportOnce(parts, outcome, settings, log);
    const isMarked = parseStatus(outcome.node.status).report === 'stale';
    if (isStale === !isMarked) await update(isStale);
  }
  await writer.reporter.sent();
}
