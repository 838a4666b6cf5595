import { RE2JS, RE2JSException } from '@bufbuild/re2';
import { stepsToCompile } from '../../../model/pattern-cost.js';
import { spend, spendOnText } from '../limits.js';
import type { Value } from '../values.js';
import { takes, withMustTwins, type Functions } from './define.js';
import { matchesOf, type Bounds } from './submatches.js';

const STEPS_FOR_AN_ERROR = 100;
const REFERENCE = /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;

/** Those of the render that is running, which has paid for each of them. */
const kept = new Map<string, RE2JS>();

/** A compiled pattern can be large, so none outlives its render. */
export function forgetPatterns(): void {
  kept.clear();
}

function compile(pattern: string): RE2JS {
  if (!kept.has(pattern)) spend(stepsToCompile(pattern));
  const compiled = kept.get(pattern) ?? RE2JS.compile(pattern);
  kept.set(pattern, compiled);
  return compiled;
}

function matches(pattern: string, text: string): boolean {
  return !matchesOf(compile(pattern), text).next().done;
}

function groupOf(text: string, bounds: Bounds, group = 0): string {
  const [start, end] = [bounds[2 * group], bounds[2 * group + 1]];
  spendOnText((end ?? 0) - (start ?? 0));
  return start === undefined ? '' : text.slice(start, end);
}

function findAll(pattern: string, text: string, most: number): string[] {
  const found: string[] = [];
  for (const bounds of matchesOf(compile(pattern), text)) {
    if (found.length === most) break;
    found.push(groupOf(text, bounds));
  }
  return found;
}

const replacing = (expands: boolean) =>
  takes(['string', 'string', 'string'], (pattern, text, replacement) => {
    const compiled = compile(pattern);
    const expand = (bounds: Bounds) =>
      replacement.replaceAll(REFERENCE, (_, braced?: string, bare?: string) => {
        const name = braced ?? bare;
        if (name === undefined) return '$';
        const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : compiled.namedGroups().get(name);
        return group === undefined ? '' : groupOf(text, bounds, group);
      });
    let [result, copied] = ['', 0];
    for (const bounds of matchesOf(compiled, text)) {
      spend(replacement.length);
      result += text.slice(copied, bounds[0]) + (expands ? expand(bounds) : replacement);
      copied = bounds[1] ?? 0;
    }
    return result + text.slice(copied);
  });

function split(pattern: string, text: string, most: number): Value {
  const compiled = compile(pattern);
  if (most === 0) return [];
  if (pattern && !text) return [''];
  const parts: string[] = [];
  let [from, to] = [0, 0];
  for (const [start = 0, end = 0] of matchesOf(compiled, text)) {
    if (parts.length === most - 1) break;
    to = start;
    if (end > 0) parts.push(text.slice(from, to));
    from = end;
  }
  return to === text.length ? parts : [...parts, text.slice(from)];
}

export const PATTERNS: Functions = {
  ...withMustTwins({
    regexFind: takes(['string', 'string'], (pattern, text) => findAll(pattern, text, 1)[0] ?? ''),
    regexFindAll: takes(['string', 'string', 'int'], findAll),
    regexReplaceAll: replacing(true),
    regexReplaceAllLiteral: replacing(false),
    regexSplit: takes(['string', 'string', 'int'], split),
  }),
  mustRegexMatch: takes(['string', 'string'], matches),
  // Sprig takes a bad pattern here for one that does not match.
  regexMatch: takes(['string', 'string'], (pattern, text) => {
    try {
      return matches(pattern, text);
    } catch (error) {
      if (!(error instanceof RE2JSException)) throw error;
      spend(STEPS_FOR_AN_ERROR);
      return false;
    }
  }),
  regexQuoteMeta: takes(['string'], (text) => RE2JS.quote(text)),
};
