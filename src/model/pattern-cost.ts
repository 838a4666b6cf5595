const STEPS_FOR_A_CHARACTER = 25;
const STEPS_FOR_A_UNICODE_CLASS = 5000;
/** Where case is ignored, each character of a range is looked up, and there can be 125,000. */
const STEPS_FOR_A_WIDE_RANGE = 200_000;
/** An instruction takes about 300 bytes, so a million steps allow a program of 15 MiB. */
const STEPS_FOR_AN_INSTRUCTION = 20;
/** RE2 refuses more copies than this. */
const MOST_REPEATS = 1000;

const QUOTED = String.raw`\\Q.*?(?:\\E|$)`;
const CLASS = String.raw`\[\^?\]?(?:\[:\^?\w{1,8}:\]|\\.?|[^\]])*\]?`;
const ESCAPE = String.raw`\\x\{\w{1,8}\}|\\.`;
const REPEAT = String.raw`\{(?:\d+,)?(\d+),?\}`;
const FLAGS = String.raw`\(\?[imsU-]*\)`;
const TOKEN = new RegExp([QUOTED, CLASS, ESCAPE, REPEAT, FLAGS, '.'].join('|'), 'gs');
/** A repeat after one of these copies what came before it too. */
const KEEPS_OPERAND = /^(?:[*+?]|\\Q\\E|\(\?.*)$/;

/** It is known before compiling, so that a pattern that would fill the memory never is compiled. */
export function stepsToCompile(pattern: string): number {
  return (
    pattern.length * STEPS_FOR_A_CHARACTER +
    instructionsIn(pattern) * STEPS_FOR_AN_INSTRUCTION +
    stepsForClasses(pattern)
  );
}

/** An estimate. A counted repeat, as in (ab){100}, is compiled by copying what it repeats. */
export function instructionsIn(pattern: string): number {
  const groupStarts: number[] = [];
  const most = pattern.length * MOST_REPEATS * 2;
  let [total, last] = [0, 0];
  for (const [token, count] of pattern.matchAll(TOKEN)) {
    if (token === '(') groupStarts.push(total);
    const copies = Math.min(Math.max(Number(count ?? 1), 1), MOST_REPEATS);
    const added = count === undefined ? sizeOf(token) : Math.min((last + 1) * copies - last, most);
    total += added;
    if (token === ')') last = total - (groupStarts.pop() ?? 0);
    else if (count !== undefined || KEEPS_OPERAND.test(token)) last += added;
    else last = 1;
  }
  return total;
}

function sizeOf(token: string): number {
  return token.startsWith('\\Q') ? token.length : 1;
}

function stepsForClasses(source: string): number {
  const count = (pattern: RegExp) => source.match(pattern)?.length ?? 0;
  const ignoresCase = /\(\?[a-zA-Z]{0,4}i/.test(source);
  return (
    count(/\\[pP]/g) * STEPS_FOR_A_UNICODE_CLASS +
    (ignoresCase ? count(/-([^ -~]|\\x\{)/g) * STEPS_FOR_A_WIDE_RANGE : 0)
  );
}
