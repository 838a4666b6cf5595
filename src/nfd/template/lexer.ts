const NAME = String.raw`[\p{L}\p{Nd}_]`;
const END_OF_NAME = String.raw`(?=[ \t\r\n.,|:()]|\}\}|$)`;

/** What an action may hold, in the order in which it is tried. */
const WORDS = [
  ['string', /"(?:[^"\\\n]|\\[^\n])*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\[^\n])*'/y],
  ['number', /(?:[+-]|(?=\.?\d))(?:[eE][+-]|[\w.])*/y],
  ['variable', new RegExp(String.raw`\$${NAME}*${END_OF_NAME}`, 'uy')],
  ['field', new RegExp(String.raw`\.${NAME}+${END_OF_NAME}`, 'uy')],
  ['dot', new RegExp(String.raw`\.${END_OF_NAME}`, 'uy')],
  ['name', new RegExp(`${NAME}+${END_OF_NAME}`, 'uy')],
  ['mark', /:=|[=|(),]/y],
] as const;

const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /(?:[ \t\r\n]-)?\}\}/y;
const SPACES = ' \t\r\n';

export interface Token {
  type: (typeof WORDS)[number][0] | 'text' | 'open' | 'close' | 'end';
  text: string;
  offset: number;
  followsSpace: boolean;
}

/** Reads one token at a time. Comments, and the space that trim markers take, give none. */
export function* tokensOf(source: string, moveTo: (offset: number) => void): Generator<Token> {
  let offset = 0;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = offset;
    const text = pattern.exec(source)?.[0];
    offset += text?.length ?? 0;
    return text;
  };
  const token = (type: Token['type'], text: string, followsSpace = false): Token => ({
    type,
    text,
    offset: offset - text.length,
    followsSpace,
  });
  const fail = (message: string) => {
    moveTo(offset);
    return new Error(message);
  };

  function skipComment(): string {
    const end = source.indexOf('*/', offset + 2);
    if (end < 0) throw fail('a comment is not closed');
    offset = end + 2;
    const close = take(CLOSE);
    if (!close) throw fail('a comment must end its action');
    return close;
  }

  function readWord(followsSpace: boolean): Token {
    for (const [type, pattern] of WORDS) {
      const text = take(pattern);
      if (text) return token(type, text, followsSpace);
    }
    if (offset >= source.length) throw fail('an action is not closed');
    throw fail(`cannot read ${JSON.stringify(source.slice(offset, offset + 20))}`);
  }

  function* readAction(): Generator<Token, string> {
    yield token('open', '{{');
    for (let followsSpace = false; ;) {
      const close = take(CLOSE);
      if (close) {
        yield token('close', '}}');
        return close;
      }
      const isSpace = take(/[ \t\r\n]/y) !== undefined;
      if (!isSpace) yield readWord(followsSpace);
      followsSpace = isSpace;
    }
  }

  for (;;) {
    const start = offset;
    const found = source.indexOf('{{', offset);
    let end = (offset = found < 0 ? source.length : found);
    const open = take(OPEN);
    if (open?.includes('-')) while (end > start && SPACES.includes(source.charAt(end - 1))) end--;
    if (end > start) yield { ...token('text', source.slice(start, end)), offset: start };
    if (!open) return;
    const close = source.startsWith('/*', offset) ? skipComment() : yield* readAction();
    if (close.includes('-')) take(/[ \t\r\n]*/y);
  }
}
