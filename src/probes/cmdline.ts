// https://docs.kernel.org/admin-guide/kernel-parameters.html

// A quote opens and closes anywhere in a word, and one that is left open runs to the end.
const WORD = /(?:"[^"]*"?|[^" \t\n\v\f\r])+/g;

/** The parameters as the kernel splits them. The last of a name wins, and what follows -- is init's. */
export function parseCmdline(text: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [word] of text.trim().matchAll(WORD)) {
    const isQuoted = word.startsWith('"');
    const inner = isQuoted ? word.slice(1) : word;
    const equals = inner.indexOf('=', 1);
    if (equals < 0) {
      const name = isQuoted ? withoutClosingQuote(inner) : inner;
      if (name === '--') break;
      if (name) parameters.set(name, '');
      continue;
    }
    const value = inner.slice(equals + 1);
    parameters.set(
      inner.slice(0, equals),
      isQuoted || value.startsWith('"') ? withoutClosingQuote(value.replace(/^"/, '')) : value,
    );
  }
  return parameters;
}

function withoutClosingQuote(text: string): string {
  return text.endsWith('"') ? text.slice(0, -1) : text;
}
