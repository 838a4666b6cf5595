import { eachHost } from '../../../kube/fleet-hosts.js';
import { groupBy } from '../../../model/collections.js';
import { describeOther, describeValue } from '../../../report/differences.js';
import type { Drift } from '../../../report/drift.js';
import type { Command, CommandOptions } from '../../inputs/command.js';
import { openFleet, selectionOf } from '../../inputs/open-fleet.js';
import { blindSpots, linesOf } from '../../render/differences.js';
import { abridged, show, warn } from '../../render/output.js';
import { counted, footer, table } from '../../render/terminal.js';
import { notes, unknownLines, warningOfPaused } from '../../render/unknown.js';
import { typedLabels } from './pool-labels.js';
import { narrowed, survey, type Survey, type SurveyedPool } from './survey.js';

export const drift: Command = async (
  options: CommandOptions & { by?: string[]; failOn?: string },
) => {
  const by = options.by && typedLabels(options.by);
  const { names, selector } = selectionOf(options);
  const hosts = eachHost(openFleet(options), { selector }, { metadataOnly: true });
  const whole = await survey(warningOfPaused(hosts, names), by);
  const found = names ? narrowed(whole, names) : whole;

  const drifts = found.pools.flatMap(({ differences }) => differences);
  const differing = [...new Set(drifts.flatMap(({ nodes }) => nodes))].toSorted();
  if (options.output === 'name') notesOf(found, (nodes) => nodes.join(',')).forEach(warn);
  await show(
    options,
    { differing, ...found, pools: found.pools.map(toData) },
    () => [
      drifts.length > 0 &&
        table(['POOL', 'NODES', 'DIFFERENCE'], found.pools.flatMap(rowsOf), () => [
          undefined,
          'cyan',
        ]),
      notes(notesOf(found, abridged)),
      footer(summaryOf(found, differing.length)),
    ],
    { names: differing },
  );
  // With no report at all, nothing vouches for the fleet.
  const isBlind = [found.pools, found.alone, found.withoutLabel].every(
    ({ length }) => length === 0,
  );
  const isInDoubt = found.inDoubt.length > 0 && options.failOn === 'unknown';
  return differing.length > 0 || isBlind || isInDoubt ? 1 : 0;
};

/** As in "7 GPUs; its 11 peers have 8". */
function describeDrift(each: Drift): string {
  const { nodes, peers, agreeing, hasMajority } = each;
  const whose = `${nodes.length === 1 ? 'its' : 'their'} ${peers === 1 ? 'only peer' : `${peers} peers`}`;
  const who = agreeing === peers ? whose : `${agreeing} of ${whose}`;
  const others = `${who} ${agreeing === 1 ? 'has' : 'have'} ${describeOther(each, each.from)}`;
  return `${describeValue(each, each.to)}; ${others}${hasMajority ? '' : ' (no majority)'}`;
}

function toData(pool: SurveyedPool) {
  const differences = pool.differences.map((each) => {
    const { from, to, ...rest } = each;
    return { ...rest, value: to, peersValue: from, text: describeDrift(each) };
  });
  return { ...pool, differences };
}

function rowsOf({ name, differences }: SurveyedPool): string[][] {
  return [...groupBy(differences, ({ nodes }) => nodes.join()).values()].flatMap((group) =>
    linesOf(group, describeDrift).map((line) => [name, abridged(group[0].nodes), line]),
  );
}

function notesOf(found: Survey, list: (names: readonly string[]) => string): string[] {
  const byBlindSpots = groupBy(found.pools, ({ unknownFacts }) => blindSpots(unknownFacts));
  byBlindSpots.delete('');
  const passedOver: [string[], string][] = [
    [found.alone, 'no other Node of its pool has a report'],
    [found.withoutLabel, `it lacks the label ${found.by.join(', ')}`],
  ];
  return [
    ...unknownLines(found.unknown, list),
    ...[...byBlindSpots].map(
      ([facts, pools]) => `Unknown in all of ${list(pools.map(({ name }) => name))}: ${facts}`,
    ),
    ...passedOver.flatMap(([nodes, why]) =>
      nodes.length > 0 ? `Not compared: ${list(nodes)} (${why})` : [],
    ),
  ];
}

function summaryOf({ by, pools, unknown }: Survey, differing: number): string {
  const compared = pools.reduce((sum, { nodes }) => sum + nodes.length, 0);
  if (compared === 0) return 'No node could be compared.';
  const lacking = new Set(unknown.map(({ name }) => name));
  const isPartial = pools.some(({ nodes }) => nodes.some((name) => lacking.has(name)));
  const verdict =
    differing === 0
      ? `No difference ${isPartial ? 'in what is known of' : 'on'} ${counted(compared, 'node')}`
      : `${differing} of ${counted(compared, 'node')} ${differing === 1 ? 'differs' : 'differ'}`;
  return by.length > 0
    ? `${verdict}, in ${counted(pools.length, 'pool')} by the label ${by.join(', ')}.`
    : `${verdict}. None has a usual pool label, so all are one pool: see --by.`;
}
