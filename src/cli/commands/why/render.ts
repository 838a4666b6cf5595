import { printable } from '../../../model/text.js';
import { abridged } from '../../render/output.js';
import { counted, footer, isWide, table } from '../../render/terminal.js';
import type { Answer } from './answer.js';
import type { Group } from './tally.js';

const NOTHING = 'nothing';
const NOT_JUDGED =
  'Not judged: CPU, memory, volumes, host ports, pod affinity, topology spread, quotas and the like.';

export function renderAnswers(answers: readonly Answer[]): (string | false)[] {
  const [only, second] = answers;
  if (only && !second) return renderAnswer(only, [NOT_JUDGED, ...usesOf(only, 'Of those, it has')]);
  return [
    ...answers.flatMap((answer) => renderAnswer(answer, usesOf(answer, 'Not judged for it:'))),
    footer(NOT_JUDGED),
  ];
}

function usesOf({ notJudged }: Answer, opening: string): string[] {
  const listed = notJudged.join(', ').replace(/, (?=[^,]*$)/, ' and ');
  return listed ? [`${opening} ${listed}.`] : [];
}

function renderAnswer(answer: Answer, ending: readonly string[]): (string | false)[] {
  const { kind, namespace, name, couldRun, obstacle, groups, notes, unknown } = answer;
  const title = `${kind} ${namespace}/${name}`;
  if (obstacle) return [`${printable(`${title} could run on no Node: ${obstacle}.`)}\n`];
  const all = counted(
    groups.reduce((sum, { nodes }) => sum + nodes.length, 0),
    'Node',
  );
  const closing = [...notes, ...unknown, ...ending].map(printable).join('\n');
  return [
    footer(printable(`${title} could run on ${couldRun.length || 'none'} of ${all}.`)),
    table(inOrder(['NODES', 'NAMES', 'LACKS', 'WHY']), groups.flatMap(rowsOf).map(inOrder), (row) =>
      inOrder([
        undefined,
        undefined,
        row[isWide() ? 1 : 2] === NOTHING ? 'green' : 'yellow',
        undefined,
      ]),
    ),
    closing !== '' && footer(closing),
  ];
}

function rowsOf({ nodes, lacks, caveat = '' }: Group): string[][] {
  const cells =
    lacks.length > 0 ? lacks.map((each) => [each.needs, each.why]) : [[NOTHING, caveat]];
  return cells.map((row, index) => [
    ...(index === 0 ? [String(nodes.length), abridged(nodes)] : ['', '']),
    ...row,
  ]);
}

/** A list of names that is not cut goes last, or it would push the rest off the screen. */
function inOrder<Cell>(row: Cell[]): Cell[] {
  return isWide() ? [...row.toSpliced(1, 1), ...row.slice(1, 2)] : row;
}
