// Mistakes in YAML that the library lets pass, or names badly.
import type { YAMLException } from 'js-yaml';
import { clipped } from '../model/text.js';

/** Passes over the white space, comments and anchor that may come before a node's tag. */
const NEXT_TAG = /(?:[ \t\r\n]|#[^\r\n]*[\r\n]|&[^ \t\r\n,[\]{}]+[ \t\r\n])*(![^ \t\r\n\0]*)/y;
const TYPES = 'str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge';
const STANDARD_TAG = new RegExp(`^!(?:!(?:${TYPES})|<tag:yaml\\.org,2002:(?:${TYPES})>)$`);
const MAX_SHOWN_TAG = 40;

/** A line that starts with a key, up to its colon. */
const KEY = /^[\s-]*(?:\w[\w./-]*|"[^"]*"|'[^']*'):$/;

export type Mistake = [line: number, column: number, reason: string];

/**
 * Refuses any tag but a standard one on the node that opens at `position`. YAML takes the start
 * of `! a` or `!!has(a)` for a tag, and what is left may be valid and mean the opposite.
 */
export function strayTagAt(input: string, position: number): Mistake | undefined {
  NEXT_TAG.lastIndex = position;
  const tag = NEXT_TAG.exec(input)?.[1];
  if (tag === undefined || STANDARD_TAG.test(tag)) return undefined;
  const lines = input.slice(0, NEXT_TAG.lastIndex - tag.length).split(/\r\n?|\n/);
  const shown = clipped(tag, MAX_SHOWN_TAG);
  return [
    lines.length,
    (lines.at(-1)?.length ?? 0) + 1,
    `YAML reads ${shown} as a tag; put a value that starts with ! in quotes`,
  ];
}

/** The library's error, with the likely cause where its own words mislead. */
export function explained(text: string, { reason, mark }: YAMLException): Mistake {
  const lines = text.split(/\r\n?|\n/);
  // Text from a web page may have these, and the library stumbles only on the next line.
  for (const line of [mark.line - 1, mark.line]) {
    const before = /^ *(?:[\w./-]+:|-)?(?=\u00a0)/.exec(lines[line] ?? '')?.[0];
    if (before !== undefined)
      return [line + 1, before.length + 1, 'a no-break space; use a plain one'];
  }
  return [
    mark.line + 1,
    mark.column + 1,
    reason + adviceOn(reason, lines[mark.line] ?? '', mark.column),
  ];
}

function adviceOn(reason: string, line: string, column: number): string {
  // UTF-16 with no byte order mark can be valid UTF-8.
  if (reason.startsWith('null byte')) return '; save the file as UTF-8 text';
  if (!/^(bad indentation|missed comma)/.test(reason)) return '';
  // A real fault of layout stops the parser at the start of a line, or at its first key.
  const upToFault = line.slice(0, column + 1);
  const isLayout = /^[^?:&|=]?$/.test(upToFault.trimStart()) || KEY.test(upToFault);
  return isLayout ? '' : '; if this is an expression or other text, put all of it in quotes';
}
