// `find` and `findAll`. The library says only whether a pattern matches, so this runs its compiled
// program to learn where: https://swtch.com/~rsc/regexp/regexp2.html
import { celMethod, CelScalar } from '@bufbuild/cel';
import { patterns } from '../patterns.js';
import { currentRun } from '../running.js';
import { LIST } from './operators.js';

type Program = ReturnType<ReturnType<typeof patterns.compile>['re2']>['prog'];
type Match = { start: number; end: number };

// The library does not export its instructions' numbers, which are those of Go's regexp/syntax.
const [ALT, ALT_MATCH, CAPTURE, EMPTY_WIDTH, MATCH, NOP, RUNE] = [1, 2, 3, 4, 6, 7, 8];
const [BEGIN_LINE, END_LINE, BEGIN_TEXT, END_TEXT, BOUNDARY, NO_BOUNDARY] = [1, 2, 4, 8, 16, 32];
const INSTRUCTIONS_PER_STEP = 4;
const { INT, STRING } = CelScalar;

/** The leftmost match, with the choices that Perl would make. */
function firstMatch(program: Program, characters: string[], from: number): Match | undefined {
  const { meter } = currentRun();
  let match: Match | undefined;
  /** In the order of preference. */
  let threads: { at: number; start: number }[] = [];
  for (let position = from; position <= characters.length; position++) {
    if (!match) threads.push({ at: program.start, start: position });
    else if (threads.length === 0) break;
    const character = characters[position];
    const context = contextBetween(characters[position - 1], character);
    const [stack, seen] = [threads.toReversed(), new Set<number>()];
    threads = [];
    for (let thread; (thread = stack.pop());) {
      if (seen.has(thread.at)) continue;
      seen.add(thread.at);
      const instruction = program.getInst(thread.at);
      const { op, out, arg } = instruction;
      const next = { at: out, start: thread.start };
      if (op === MATCH) {
        match = { start: thread.start, end: position };
        break;
      }
      if (op === ALT || op === ALT_MATCH) stack.push({ at: arg, start: thread.start }, next);
      else if (op === NOP || op === CAPTURE || (op === EMPTY_WIDTH && (arg & ~context) === 0))
        stack.push(next);
      else if (op >= RUNE && character && instruction.matchRune(character.codePointAt(0) ?? 0))
        threads.push(next);
    }
    meter.spend(1 + seen.size / INSTRUCTIONS_PER_STEP);
  }
  return match;
}

function contextBetween(before: string | undefined, after: string | undefined): number {
  return (
    (before === undefined ? BEGIN_TEXT | BEGIN_LINE : 0) |
    (before === '\n' ? BEGIN_LINE : 0) |
    (after === undefined ? END_TEXT | END_LINE : 0) |
    (after === '\n' ? END_LINE : 0) |
    (/\w/.test(before ?? '') === /\w/.test(after ?? '') ? NO_BOUNDARY : BOUNDARY)
  );
}

/** A negative limit means all. */
function findAll(text: string, pattern: string, limit: number): string[] {
  const [{ prog }, characters] = [patterns.compile(pattern).re2(), Array.from(text)];
  const found: string[] = [];
  for (let [from, lastEnd] = [0, -1]; found.length !== limit;) {
    const match = firstMatch(prog, characters, from);
    if (!match) break;
    const { start, end } = match;
    // As in Go, an empty match does not count right after another match.
    if (end > lastEnd) found.push(characters.slice(start, end).join(''));
    [from, lastEnd] = [end > start ? end : end + 1, end];
  }
  return found;
}

export const findFunctions = [
  celMethod('find', STRING, [STRING], STRING, function (pattern) {
    return findAll(this, pattern, 1)[0] ?? '';
  }),
  celMethod('findAll', STRING, [STRING], LIST, function (pattern) {
    return findAll(this, pattern, -1);
  }),
  celMethod('findAll', STRING, [STRING, INT], LIST, function (pattern, limit) {
    return findAll(this, pattern, Number(limit));
  }),
];
