// https://docs.kernel.org/admin-guide/kernel-parameters.html

// A quote opens and closes anywhere in a word, and one that is left open runs to the end.
const WORD = /(?:"[^"]*"?|[^" \t\n\v\f\r])+/g;

export const CMDLINE_FACT = 'kernel.cmdline';

/** The kernel takes - and _ in a parameter's name to be the same. */
export const canonicalName = (name: string) => name.replaceAll('-', '_');

/** How the command line spells a name, or the name itself if it has no such parameter. */
export function spellingIn(parameters: object, name: string): string {
  const wanted = canonicalName(name);
  return Object.keys(parameters).find((each) => canonicalName(each) === wanted) ?? name;
}

/** The parameters as the kernel splits them. The last of a name wins, and what follows -- is init's. */
export function parseCmdline(text: string): Map<string, string> {
  const parameters = new Map<string, [name: string, value: string]>();
  const set = (name: string, value: string) => parameters.set(canonicalName(name), [name, value]);
  for (const [word] of text.trim().matchAll(WORD)) {
    const isQuoted = word.startsWith('"');
    const inner = isQuoted ? word.slice(1) : word;
    const equals = inner.indexOf('=', 1);
    if (equals < 0) {
      const name = isQuoted ? withoutClosingQuote(inner) : inner;
      if (name === '--') break;
      if (name) set(name, '');
      continue;
    }
    const value = inner.slice(equals + 1);
    set(
      inner.slice(0, equals),
      isQuoted || value.startsWith('"') ? withoutClosingQuote(value.replace(/^"/, '')) : value,
    );
  }
  return new Map(parameters.values());
}

function withoutClosingQuote(text: string): string {
  return text.endsWith('"') ? text.slice(0, -1) : text;
}
