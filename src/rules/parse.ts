// The library's parser lacks the ? of optional access, so each one is spelt another way for it.
import { parse } from '@bufbuild/cel';
import type { Expr } from './syntax-tree.js';

const TEXT = String.raw`[rR][bB]?("""|'''|"|')[^]*?\1|("""|'''|"|')(?:\\[^]|[^\\])*?\2`;
const COMMENT = String.raw`//[^\r\n]*(?![^\r\n])`;
// After these four a ? cannot belong to a ?:.
const TOKEN = new RegExp(String.raw`${TEXT}|["'][^]*|${COMMENT}|([.[{,])(?:\s|${COMMENT})*\?`, 'g');

export interface ParsedText {
  /** It has `a.MARK.b` for `a.?b`, and `MARK ? 0 : x` for `?x` in an index, a list or a map. */
  tree: Expr;
  mark: string;
  /** An error that starts with the node's line and column. */
  errorAt: (expr: Expr, message: string) => Error;
}

export function parseText(text: string): ParsedText {
  let mark = '_optional';
  for (let count = 0; text.includes(mark); count++) mark = `_optional${count}`;

  /** Where each mark stands in the new text, and how much longer it is than a ?. */
  const marks: [offset: number, growth: number][] = [];
  let grown = 0;
  const spelt = text.replaceAll(TOKEN, (token, _, __, before: string | undefined, at: number) => {
    if (!before) return token;
    const replacement = before === '.' ? `${mark}.` : `${mark}?0:`;
    marks.push([at + token.length - 1 + grown, replacement.length - 1]);
    grown += replacement.length - 1;
    return token.slice(0, -1) + replacement;
  });

  const errorAtOffset = (offset: number, message: string) => {
    const shift = marks.reduce(
      (sum, [start, growth]) => sum + Math.min(Math.max(offset - start, 0), growth),
      0,
    );
    const lines = text.slice(0, offset - shift).split('\n');
    return new Error(`line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${message}`);
  };

  try {
    const { expr, sourceInfo } = parse(spelt);
    return {
      tree: expr,
      mark,
      errorAt: ({ id }, message) => errorAtOffset(sourceInfo?.positions[String(id)] ?? 0, message),
    };
  } catch (error) {
    const { location, rawMessage } = error as {
      location?: { start: { offset: number } };
      rawMessage: string;
    };
    throw location ? errorAtOffset(location.start.offset, rawMessage) : error;
  }
}
