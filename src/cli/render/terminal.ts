import fs from 'node:fs';
import { styleText } from 'node:util';
import { sleep } from '../../host/clock.js';
import { printable } from '../../model/text.js';

const STDOUT = 1;
/** A longer cell juts out, or one Node's text would set the size of every row. */
const MAX_COLUMN_WIDTH = 200;

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

let hasColours: boolean | undefined;
let layout = { isWide: false, hasHeaders: true };

/** From `-o wide` and `--no-headers`. */
export function setLayout(chosen: typeof layout): void {
  layout = chosen;
}

export function isWide(): boolean {
  return layout.isWide;
}

export function hasHeaders(): boolean {
  return layout.hasHeaders;
}

/** A line that sums a table up. It goes with the headers, so that a script gets only rows. */
export function footer(text: string): string | false {
  return layout.hasHeaders && `${text}\n`;
}

/** The text is made printable too. */
export function paint(style: Style | undefined, text: string): string {
  return styled(style, printable(text));
}

function styled(style: Style | undefined, text: string): string {
  hasColours ??=
    fs.fstatSync(STDOUT).isCharacterDevice() && process.stdout.isTTY
      ? process.stdout.hasColors()
      : false;
  return style && hasColours ? styleText(style, text, { validateStream: false }) : text;
}

/** Aligned columns under a header, as kubectl prints them. */
export function table(
  header: string[],
  rows: string[][],
  styles: (row: string[]) => (Style | undefined)[] = () => [],
) {
  const lines = (layout.hasHeaders ? [header, ...rows] : rows).map((row) => row.map(printable));
  const widths = header.map((_, column) =>
    lines
      .map((row) => row[column]?.length ?? 0)
      .reduce((width, length) => (length > MAX_COLUMN_WIDTH ? width : Math.max(width, length)), 0),
  );
  return lines
    .map((row, index) => {
      const style =
        index === 0 && layout.hasHeaders ? header.map(() => 'bold' as const) : styles(row);
      const cells = row.map(
        (cell, column) =>
          styled(style[column], cell) +
          ' '.repeat(Math.max((widths[column] ?? 0) - cell.length, 0)),
      );
      return `${cells.join('   ').trimEnd()}\n`;
    })
    .join('');
}

/** Resolves once the text has left the process. */
export async function writeResult(text: string): Promise<void> {
  let rest = Buffer.from(text);
  // Not through process.stdout, whose streams take a tenth of `--print` to load.
  while (rest.length > 0) {
    try {
      rest = rest.subarray(fs.writeSync(STDOUT, rest));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // A reader such as `head` may close its end early, and one such as `less` may be slow.
      if (code === 'EPIPE') return;
      if (code !== 'EAGAIN') throw error;
      await sleep(1);
    }
  }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
