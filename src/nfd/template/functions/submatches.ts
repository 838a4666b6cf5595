// The RE2 library says only whether a pattern matches. This runs its compiled program, one thread
// for each instruction, to find where. The time is linear in the text.
import type { RE2JS } from '@bufbuild/re2';
import { spend } from '../limits.js';

// The library does not export these numbers.
const OP = { alt: 1, altMatch: 2, capture: 3, emptyWidth: 4, fail: 5, match: 6, nop: 7 };
const AT = { lineStart: 1, lineEnd: 2, start: 4, end: 8, wordEdge: 16, noWordEdge: 32 };

/** The start and end of the match, and then of each group. A group that took no part has none. */
export type Bounds = (number | undefined)[];
type Thread = [instruction: number, bounds: Bounds];
type Program = RE2JS['re2Input']['prog'];

/** Matches that do not overlap, from the left. As in Go, an empty one cannot follow another. */
export function* matchesOf(pattern: RE2JS, text: string): Generator<Bounds> {
  for (let position = 0, lastEnd = -1; position <= text.length;) {
    const bounds = firstMatch(pattern.re2().prog, text, position);
    if (!bounds) return;
    const [start, end = 0] = bounds;
    if (start !== end || start !== lastEnd) yield bounds;
    lastEnd = end;
    position = start === end ? after(text, end) : end;
  }
}

const after = (text: string, position: number) =>
  position + ((text.codePointAt(position) ?? 0) > 0xff_ff ? 2 : 1);

function firstMatch(program: Program, text: string, from: number): Bounds | undefined {
  let found: Bounds | undefined;
  let threads: Thread[] = [];
  for (let position = from; position <= text.length; position = after(text, position)) {
    if (!found) threads.push([program.start, [position]]);
    if (threads.length === 0) break;
    const character = text.codePointAt(position);
    const waiting = settled(program, threads, text, position);
    threads = [];
    for (const [index, bounds] of waiting) {
      const instruction = program.getInst(index);
      if (instruction.op === OP.match) {
        found = withBound(bounds, 1, position);
        break;
      }
      if (character !== undefined && instruction.matchRune(character))
        threads.push([instruction.out, bounds]);
    }
  }
  return found;
}

/** Takes each thread, in order of priority, as far as it goes without reading a character. */
function settled(program: Program, threads: Thread[], text: string, position: number): Thread[] {
  const place = placeOf(text, position);
  const [stack, seen, waiting] = [threads.toReversed(), new Set<number>(), [] as Thread[]];
  for (let thread = stack.pop(); thread; thread = stack.pop()) {
    const [index, bounds] = thread;
    spend(1);
    if (seen.has(index)) continue;
    seen.add(index);
    const { op, out, arg } = program.getInst(index);
    if (op === OP.alt || op === OP.altMatch) stack.push([arg, bounds], [out, bounds]);
    else if (op === OP.capture) stack.push([out, withBound(bounds, arg, position)]);
    else if (op === OP.nop || (op === OP.emptyWidth && (arg & ~place) === 0))
      stack.push([out, bounds]);
    else if (op !== OP.fail && op !== OP.emptyWidth) waiting.push(thread);
  }
  return waiting;
}

function withBound(bounds: Bounds, index: number, position: number): Bounds {
  spend(Math.max(bounds.length, index) / 8);
  const copy = [...bounds];
  copy[index] = position;
  return copy;
}

function placeOf(text: string, position: number): number {
  const [before, next] = [text.charAt(position - 1), text.charAt(position)];
  return (
    (before === '' ? AT.start : 0) |
    (before === '' || before === '\n' ? AT.lineStart : 0) |
    (next === '' ? AT.end : 0) |
    (next === '' || next === '\n' ? AT.lineEnd : 0) |
    (/\w/.test(before) === /\w/.test(next) ? AT.noWordEdge : AT.wordEdge)
  );
}
