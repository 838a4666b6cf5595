import type { Plain } from '../../../rules/plain-value.js';
import type { Answer } from '../../../rules/query.js';
import { toCsv, type CsvCell } from '../../render/csv.js';
import { show, showProgress } from '../../render/output.js';
import { counted, footer, hasHeaders, table, writeResult } from '../../render/terminal.js';
import { notes, unknownLines, warnOfUnknown } from '../../render/unknown.js';

const UNKNOWN = '<unknown>';

/** A Node that matches, or else with the reason why that cannot be told. */
export interface Row {
  name: string;
  reason?: string;
  cells: Answer<Plain>[];
}

export interface Result {
  columns: string[];
  rows: Row[];
  /** How many Nodes were asked. */
  total: number;
}

export async function showResult(options: { output?: string }, { columns, rows, total }: Result) {
  if (options.output === 'csv') return showCsv(columns, rows);
  const matches = rows.filter(({ reason }) => reason === undefined);
  const unknown = rows.flatMap(({ name, reason }) =>
    reason === undefined ? [] : { name, reason },
  );
  if (options.output === 'name') warnOfUnknown(unknown);
  await show(
    options,
    { total, nodes: matches.map((row) => toData(columns, row)), unknown },
    () => [
      matches.length > 0 &&
        table(
          ['NODE', ...columns],
          matches.map(({ name, cells }) => [
            name,
            ...cells.map((cell) => String(toCell(cell)) || '-'),
          ]),
          (row) => row.map((cell) => (cell === UNKNOWN ? 'yellow' : undefined)),
        ),
      notes(unknownLines(unknown)),
      footer(summaryOf(matches.length, unknown.length, total)),
    ],
    { names: matches.map(({ name }) => name) },
  );
}

function summaryOf(matches: number, unknown: number, total: number): string {
  const rest = unknown > 0 ? `, and ${unknown} ${unknown === 1 ? 'is' : 'are'} unknown` : '';
  return `${matches} of ${counted(total, 'node')} ${matches === 1 ? 'matches' : 'match'}${rest}.`;
}

function showCsv(columns: string[], rows: Row[]): Promise<void> {
  const lines = rows.map(({ name, reason, cells }) => [
    name,
    ...cells.map(toCell),
    reason === undefined ? 'true' : 'unknown',
  ]);
  showProgress('');
  return writeResult(toCsv(hasHeaders() ? [['NODE', ...columns, 'MATCH'], ...lines] : lines));
}

/** A value is null both where there is none and where it is unknown, which `unknown` tells apart. */
function toData(columns: string[], { name, cells }: Row) {
  const named = cells.map((cell, index) => [columns[index] ?? '', cell] as const);
  const reasons = named.flatMap(([column, { unknown }]) => (unknown ? [[column, unknown]] : []));
  return {
    name,
    columns: Object.fromEntries(
      named.map(([column, cell]) => [column, ('value' in cell ? cell.value : null) ?? null]),
    ),
    unknown: reasons.length > 0 ? (Object.fromEntries(reasons) as object) : undefined,
  };
}

function toCell(answer: Answer<Plain>): CsvCell {
  if (answer.unknown !== undefined) return UNKNOWN;
  const { value = '' } = answer;
  if (typeof value !== 'object') return value;
  const isFlat = Array.isArray(value) && value.every((item) => typeof item !== 'object');
  return isFlat ? value.join(',') : JSON.stringify(value);
}
