import { groupBy } from '../../model/collections.js';
import { categoryOf, describeChange } from '../../report/differences.js';
import { historyOf } from '../../report/format.js';
import type { Command } from '../inputs/command.js';
import { readHosts } from '../inputs/named-hosts.js';
import { nodeNameOf } from '../inputs/options.js';
import { factList, linesOf } from '../render/differences.js';
import { show } from '../render/output.js';
import { footer, table } from '../render/terminal.js';
import { notes, unknownLines } from '../render/unknown.js';

export const history: Command = async (options, [argument = '']) => {
  const node = nodeNameOf(argument);
  const { hosts, unknown } = await readHosts(options, [node]);
  const host = hosts.get(node);
  // What happened before the report went out of date is still true.
  const report = host?.report ?? host?.outdatedReport;
  if (!report) {
    await show(options, { node, changes: null, unknown }, () => notes(unknownLines(unknown)));
    return 1;
  }

  const lost = Object.keys(Object(report.spec.lastKnown) as object);
  if (lost.length > 0)
    unknown.push({ name: node, reason: `its report no longer tells ${factList(lost)}` });
  const changes = historyOf(report).map((each) => ({
    ...each,
    kind: categoryOf(each.fact),
    text: describeChange(each),
  }));
  const stored: unknown = report.spec.history ?? [];
  const isWhole = Array.isArray(stored) && stored.length === changes.length;
  if (!isWhole) unknown.push({ name: node, reason: 'part of its history is damaged' });
  const rows = [...groupBy(changes, ({ time, kind }) => `${time} ${kind}`).values()].flatMap(
    (group) =>
      linesOf(group, ({ text }) => text).map((line) => [group[0].time, group[0].kind, line]),
  );
  await show(options, { node, changes, unknown }, () => [
    rows.length > 0
      ? table(['TIME', 'KIND', 'CHANGE'], rows)
      : isWhole && host?.report !== undefined && footer(`The report of ${node} records no change.`),
    notes(unknownLines(unknown)),
  ]);
  return 0;
};
