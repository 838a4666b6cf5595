import { printable, toJson } from '../../model/text.js';
import { isWide, writeResult } from './terminal.js';

const MAX_NAMES = 3;

/**
 * Writes the data in the format asked for, or else the text. Sections of text are spaced apart.
 * `names` are the Nodes that `-o name` prints, where the command's definition has that format.
 */
export async function show(
  { output }: { output?: string },
  data: object,
  text: () => string | false | (string | false)[],
  { names = [] }: { names?: readonly string[] } = {},
): Promise<void> {
  showProgress('');
  if (output === 'json') return writeResult(`${toJson(data, 2)}\n`);
  if (output === 'yaml') return writeResult((await import('./yaml.js')).toYaml(data));
  if (output === 'name')
    return writeResult(names.map((name) => `node/${printable(name)}\n`).join(''));
  return writeResult([text()].flat().filter(Boolean).join('\n'));
}

/** For what is not the result, so that a pipe gets only that. */
export function warn(message: string): void {
  showProgress('');
  process.stderr.write(`${printable(message)}\n`);
}

/** One line that rewrites itself, on a terminal only. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\u001b[K`);
}

/** `-o wide` cuts no list. */
export function abridged(names: readonly string[]): string {
  const more = isWide() ? 0 : names.length - MAX_NAMES;
  return (more > 0 ? `${names.slice(0, MAX_NAMES).join(',')} +${more}` : names.join(',')) || '-';
}
