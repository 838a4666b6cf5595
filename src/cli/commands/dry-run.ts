import { requestsFor } from '../../agent/write-requests.js';
import { STATUS_ID, TAINT_RECORD_ID } from '../../model/entries.js';
import { PAUSED_ANNOTATION } from '../../model/keys.js';
import { evaluate } from '../../plan/evaluate.js';
import { readHostAndNode } from '../inputs/connect.js';
import type { Options } from '../inputs/options.js';
import type { Settings } from '../inputs/settings.js';
import { diffLines } from '../render/diff.js';
import { findingTables } from '../render/findings.js';
import { counted, paint, writeResult } from '../render/terminal.js';

export async function dryRun(options: Options, settings: Settings): Promise<void> {
  const { mirror, facts } = await readHostAndNode(options, settings);
  const node = mirror.requireNode();
  const plan = evaluate(facts, settings.config, node);

  const lines = plan.changes.flatMap(diffLines);
  if (plan.status !== node.status) lines.push(paint('yellow', `~ ${STATUS_ID}`));
  if (plan.taintRecord !== node.taintRecord) lines.push(paint('yellow', `~ ${TAINT_RECORD_ID}`));
  const summary =
    requestsFor(mirror.client, node, plan).length > 0
      ? `${counted(plan.changes.length, 'key')} would change`
      : 'no change';
  const pause = plan.isPaused ? `, but ${PAUSED_ANNOTATION} stops all writes` : '';
  const diff = `${[paint('bold', `Node ${node.name}: ${summary}${pause}.`), ...lines].join('\n')}\n`;
  await writeResult([diff, ...findingTables(plan)].join('\n'));
}
