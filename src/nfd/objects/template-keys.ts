// Which keys a template could print, judged from its text. Those are held while it cannot run.

const MAX_STARTS = 32;
const CONTROL = /^(if|range|with|else|end|break|continue)\b/;
/** A comment or an assignment. */
const SILENT = /^(\/\*|\$\w*\s*:?=)/;
/** It could print a line break of its own, or another template's text. */
const UNFORESEEABLE = /\\n|`|^(template|block|define)\b|\b(nindent|toPrettyJson)\b/;

/** Keys as a rule writes them, with no domain added. */
export interface TemplateKeys {
  whole: readonly string[];
  /** Any key that starts with one of these. */
  starts: readonly string[];
}

export const ANY_TEMPLATE_KEY: TemplateKeys = { whole: [], starts: [''] };

export function templateKeys(template: string): TemplateKeys {
  const [whole, starts] = [new Set<string>(), new Set<string>()];
  // Whether the output may be at the start of a line, now and for each block that is open.
  let isFresh = true;
  // After a break or a continue, a block can end anywhere.
  let hasJump = false;
  const blocks: { atEntry: boolean; atExit: boolean }[] = [];

  for (const { text, action } of piecesOf(template)) {
    for (const [index, line] of text.split('\n').entries()) {
      isFresh ||= index > 0;
      const [key = '', ...value] = line.trimStart().split('=');
      if (!isFresh || line.trim() === '') continue;
      (value.length > 0 ? whole : starts).add(key);
      isFresh = false;
    }
    if (action === undefined) break;
    if (UNFORESEEABLE.test(action)) return ANY_TEMPLATE_KEY;
    const [word, block] = [CONTROL.exec(action)?.[1], blocks.at(-1)];
    if (word === undefined) {
      if (isFresh && !SILENT.test(action)) return ANY_TEMPLATE_KEY;
    } else if (['if', 'with', 'range'].includes(word)) {
      blocks.push({ atEntry: isFresh, atExit: isFresh });
      // A loop's body also follows its own last line.
      isFresh ||= word === 'range';
    } else if (word === 'break' || word === 'continue') {
      hasJump = true;
    } else if (block) {
      block.atExit ||= isFresh || hasJump;
      isFresh = word === 'else' ? block.atEntry : block.atExit;
      if (word === 'end') blocks.pop();
    }
  }
  return whole.size + starts.size > MAX_STARTS
    ? { whole: [], starts: [commonStart([...whole, ...starts])] }
    : { whole: [...whole], starts: [...starts] };
}

/** Each stretch of text, less what a trim marker takes, and the action that follows it. */
function* piecesOf(template: string): Generator<{ text: string; action?: string }> {
  let [position, isTrimmed] = [0, false];
  for (;;) {
    const open = template.indexOf('{{', position);
    const close = open < 0 ? -1 : template.indexOf('}}', open + 2);
    const raw = template.slice(position, close < 0 ? undefined : open);
    const text: string = isTrimmed ? raw.trimStart() : raw;
    if (close < 0) return yield { text };
    const inside = template.slice(open + 2, close);
    const trimsBefore = /^-\s/.test(inside);
    isTrimmed = /^\s-$/.test(inside.slice(-2));
    const action = inside.slice(trimsBefore ? 1 : 0, isTrimmed ? -1 : undefined).trim();
    yield { text: trimsBefore ? text.trimEnd() : text, action };
    position = close + 2;
  }
}

function commonStart(texts: string[]): string {
  const sorted = texts.toSorted();
  const [first = '', last = ''] = [sorted[0], sorted.at(-1)];
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  return first.slice(0, length);
}
