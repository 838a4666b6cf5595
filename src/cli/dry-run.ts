import { NodeWriter } from '../agent/node-writer.js';
import { NodeMissingError } from '../agent/reconciler.js';
import { Sources, type SourceSettings } from '../agent/sources.js';
import { STATUS_ANNOTATION } from '../labels/keys.js';
import type { Change } from '../labels/types.js';
import { connect } from './connect.js';
import { findingTables } from './findings.js';
import type { Options } from './options.js';
import { paint, writeResult } from './terminal.js';

export async function dryRun(options: Options, settings: SourceSettings): Promise<void> {
  const sources = new Sources(settings);
  sources.startDue();
  const { mirror } = await connect(options);
  const { node, client } = mirror;
  if (!node) throw new NodeMissingError(client.name);
  sources.observe(node);
  sources.startDue();
  await sources.finished();

  const input = { ...settings.config, removalGrace: 0, node, sources: sources.list() };
  const plan = new NodeWriter(client).plan(input);
  const lines = plan.changes.flatMap(diffLines);
  if (plan.status !== node.status) lines.push(paint('yellow', `~ annotation ${STATUS_ANNOTATION}`));
  const count = `${plan.changes.length} label${plan.changes.length === 1 ? '' : 's'}`;
  const summary = plan.write ? `${count} would change.` : 'no change.';
  const diff = `${[paint('bold', `Node ${node.name}: ${summary}`), ...lines].join('\n')}\n`;
  await writeResult([diff, ...findingTables(plan.skipped, input.sources)].join('\n'));
}

function diffLines({ key, from, to }: Change): string[] {
  return [
    ...(from === undefined ? [] : [paint('red', `- ${key}=${from}`)]),
    ...(to === undefined ? [] : [paint('green', `+ ${key}=${to}`)]),
  ];
}
