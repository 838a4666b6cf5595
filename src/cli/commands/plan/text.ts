// The plan as a reviewer reads it.
import { entryId } from '../../../model/entries.js';
import { formatTaint, toTaint } from '../../../model/taints.js';
import { clipped } from '../../../model/text.js';
import { abridged } from '../../render/output.js';
import { counted, footer, isWide, paint, table } from '../../render/terminal.js';
import type { Impact } from './impact.js';
import type { Delay } from './outcome.js';
import type { EntryChange, Key, Tally } from './tally.js';

const MAX_ITEMS = 20;
const MAX_VALUE_LENGTH = 70;
const UNTIL: Record<Delay, string> = {
  paused: 'when no longer paused',
  'nfd-objects-off': 'only once nfd.objects is on',
};

export type Result = ReturnType<Tally['result']> &
  Pick<Impact, 'workloads' | 'evictions'> & { gaps: string[]; notes: string[] };

export function describePlan(result: Result): (string | false)[] {
  const { groups, deferred, skipped, unknown, workloads, evictions, gaps, notes } = result;
  return [
    firstOf(groups, 'outcome', (shown) =>
      shown.map(({ nodes, changes }) => describeGroup('would change', nodes, changes)).join('\n'),
    ),
    firstOf(deferred, 'outcome', (shown) =>
      shown
        .map(({ nodes, changes, reason }) =>
          describeGroup(`would change ${UNTIL[reason]}`, nodes, changes),
        )
        .join('\n'),
    ),
    firstOf(skipped, 'key', (shown) =>
      table(
        ['NOT WRITTEN', 'NODES', 'WHY'],
        shown.map((entry) => [
          idOf(entry),
          abridged(entry.nodes),
          `${entry.reason}: ${entry.message}`,
        ]),
        () => ['yellow'],
      ),
    ),
    firstOf(unknown, 'source', (shown) =>
      table(
        ['UNKNOWN', 'NODES', 'WHY'],
        shown.map(({ source, why, keys, prefixes, nodes }) => [
          source === 'report'
            ? 'everything'
            : abridged([...keys.map(idOf), ...prefixes.map((prefix) => `${prefix}*`)]),
          abridged(nodes),
          source === 'report' ? why : `${source}: ${why}`,
        ]),
        () => ['yellow'],
      ),
    ),
    firstOf(workloads, 'workload', (shown) =>
      table(
        ['WORKLOAD', 'NODES', 'EFFECT'],
        shown.map((each) => [
          `${each.kind} ${each.name}`,
          `${each.before} -> ${each.after}`,
          effectOn(each),
        ]),
        ([, , effect = '']) => [effect.startsWith('loses') ? 'red' : undefined],
      ),
    ),
    firstOf(evictions, 'pod', (shown) =>
      table(
        ['EVICTED POD', 'NODE', 'WHY'],
        shown.map(({ pod, node, why }) => [pod, node, why]),
        () => ['red'],
      ),
    ),
    [...gaps.map((gap) => `It is unknown ${gap}`), ...notes]
      .map((line) => `${paint('yellow', line)}\n`)
      .join(''),
    footer(summaryOf(result)),
  ];
}

/** `-o wide` cuts nothing. */
function firstOf<Item>(items: readonly Item[], noun: string, describe: (shown: Item[]) => string) {
  if (items.length === 0) return false;
  const shown = items.slice(0, isWide() ? undefined : MAX_ITEMS);
  const more = items.length - shown.length;
  return (
    describe(shown) +
    (more > 0 ? `... and ${counted(more, `more ${noun}`)}, which -o wide shows\n` : '')
  );
}

function describeGroup(verb: string, nodes: readonly string[], changes: readonly EntryChange[]) {
  const kindWidth = Math.max(...changes.map(({ kind }) => kind.length));
  const lines = changes.map((change) => {
    const { kind, from, to, source } = change;
    const [sign, colour] =
      from === null
        ? (['+', 'green'] as const)
        : to === null
          ? (['-', 'red'] as const)
          : (['~', 'yellow'] as const);
    const text =
      from !== null && to !== null
        ? `${entryText(change, from)} -> ${shownValue(to) || '""'}`
        : entryText(change, to ?? from ?? '');
    return `  ${paint(colour, `${sign} ${kind.padEnd(kindWidth)}  ${text}`)}  ${paint('dim', `(${source})`)}\n`;
  });
  return `${paint('bold', `${counted(nodes.length, 'Node')} ${verb}: ${abridged(nodes)}`)}\n${lines.join('')}`;
}

function entryText({ kind, key }: Key, value: string): string {
  return kind === 'taint' ? formatTaint(toTaint(key, value)) : `${key}=${shownValue(value)}`;
}

function shownValue(value: string): string {
  return isWide() ? value : clipped(value, MAX_VALUE_LENGTH);
}

function idOf({ kind, key }: Key): string {
  return entryId(kind, key);
}

function effectOn({ loses, mayLose, gains, lacks }: Impact['workloads'][number]): string {
  return [
    loses.length > 0 && `loses ${abridged(loses)}: needs ${abridged(lacks)}`,
    mayLose.length > 0 && `may lose ${abridged(mayLose)}`,
    gains.length > 0 && `gains ${abridged(gains)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

function summaryOf({ summary, workloads, evictions, gaps }: Result): string {
  const { nodes, changed, unchanged, unknown } = summary;
  const losing = workloads.filter(({ loses }) => loses.length > 0).length;
  const atRisk = workloads.filter(
    ({ loses, mayLose }) => loses.length === 0 && mayLose.length > 0,
  ).length;
  const ofNodes = [`${changed} would change`, `${unchanged} would not`];
  if (unknown > 0) ofNodes.push(`${unknown} ${unknown === 1 ? 'is' : 'are'} not fully known`);
  const harms = [
    losing > 0 && `${counted(losing, 'workload')} would lose Nodes.`,
    atRisk > 0 && `${counted(atRisk, 'workload')} may lose Nodes.`,
    evictions.length > 0 && `${counted(evictions.length, 'pod')} would be evicted.`,
  ].filter(Boolean);
  const allClear =
    gaps.length > 0 ? 'No workload is known to lose a Node.' : 'No workload would lose a Node.';
  return `Of ${counted(nodes, 'Node')}, ${ofNodes.join(', ')}. ${harms.join(' ') || allClear}`;
}
