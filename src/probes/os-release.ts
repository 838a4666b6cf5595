// https://www.freedesktop.org/software/systemd/man/latest/os-release.html

const ASSIGNMENT = /^(?:export\s+)?(\w+)\s*=(.*)$/;
const TOKEN = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)|(\s+#.*|\s+$)|(\s+|[^"'\\\s]+)|(.)/g;
const MAX_LINE_LENGTH = 4096;

/** Reads assignments as a shell would, running nothing. A value with an open quote is null. */
export function parseOsRelease(text: string): Map<string, string | null> {
  return new Map(
    Array.from(assignmentsIn(text), ([name, value]) => [
      name,
      value.length > MAX_LINE_LENGTH ? null : unquote(value),
    ]),
  );
}

/** The keys with nothing after their =, not even a pair of quotes. */
export function unsetKeysIn(text: string): string[] {
  return [...assignmentsIn(text)].filter(([, value]) => value === '').map(([name]) => name);
}

function assignmentsIn(text: string): Map<string, string> {
  const assignments = new Map<string, string>();
  for (const line of text.split(/[\r\n]/)) {
    const [, name, value] = ASSIGNMENT.exec(line.trim()) ?? [];
    if (name !== undefined && value !== undefined) assignments.set(name.toUpperCase(), value);
  }
  return assignments;
}

function unquote(word: string): string | null {
  let value = '';
  for (const [, double, single, escaped, , plain, stray] of word.matchAll(TOKEN)) {
    if (stray) return null;
    value += double?.replaceAll(/\\([$"\\`])/g, '$1') ?? single ?? escaped ?? plain ?? '';
  }
  return value.trim();
}
