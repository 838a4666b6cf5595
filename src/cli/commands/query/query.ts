import { eachHost } from '../../../kube/fleet-hosts.js';
import { EVERY_PART } from '../../../probes/demand.js';
import type { Command, CommandOptions } from '../../inputs/command.js';
import { openFleet, selectionWith } from '../../inputs/open-fleet.js';
import { isWide } from '../../render/terminal.js';
import { warningOfPaused, whyNoReport } from '../../render/unknown.js';
import { readArguments } from './arguments.js';
import { columnsOf } from './expressions.js';
import { inputsOf } from './host-inputs.js';
import { showResult, type Row } from './render.js';

/** These are in the Node's status. */
const BEYOND_METADATA = ['node.ephemeralStorageBytes', `node.${EVERY_PART}`];

export const query: Command = async (options: CommandOptions & { column?: string[] }, words) => {
  const { filter, nodes } = await readArguments(options, words);
  const columns = columnsOf(options.column, filter, isWide());
  const shown = options.output === 'name' ? [] : [...columns.values()];
  const all = [filter, ...shown];
  const metadataOnly = !all.some(({ query: { paths } }) =>
    BEYOND_METADATA.some((path) => paths.has(path)),
  );

  const rows: Row[] = [];
  let total = 0;
  const hosts = eachHost(openFleet(options), selectionWith(options, nodes), { metadataOnly });
  for await (const host of warningOfPaused(hosts)) {
    total++;
    const inputs = inputsOf(host);
    const answer = filter.ask(inputs);
    if (answer.unknown === undefined && !answer.value) continue;
    // Without a report, only a Node's own name and labels can make it match.
    const isVouchedFor = host.report ?? filter.query.paths.has('node');
    rows.push({
      name: host.name,
      reason: answer.unknown ?? (isVouchedFor ? undefined : whyNoReport(host)),
      cells: shown.map((column) => column.ask(inputs)),
    });
  }
  for (const expression of all) expression.requireSomeResult();
  await showResult(options, { columns: [...columns.keys()], rows, total });
  return 0;
};
