import { printable } from '../../model/text.js';

export type CsvCell = string | number | boolean;

/** A spreadsheet runs such a cell. Some take the full-width signs for these too. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

/** RFC 4180. Text that a spreadsheet would run gets a ' before it. */
export function toCsv(rows: readonly (readonly CsvCell[])[]): string {
  return rows.map((row) => `${row.map(toField).join(',')}\r\n`).join('');
}

function toField(cell: CsvCell): string {
  if (typeof cell !== 'string') return String(cell);
  const text = (FORMULA.test(cell) ? "'" : '') + cell.split('\n').map(printable).join('\n');
  // Where the separator is a semicolon, quotes keep what follows one from starting a cell.
  return /[",;\n]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
