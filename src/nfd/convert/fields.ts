// Reads YAML as NFD's worker does: names in any letter case, and null for a field that is not set.

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function pairsOf(value: unknown, what: string): [string, unknown][] {
  if (value === undefined || value === null) return [];
  if (!isMap(value)) throw new Error(`${what} must be a map`);
  return Object.entries(value);
}

/** `onUnknown` hears of each other field that is set. */
export function fieldsOf<const Name extends string>(
  value: unknown,
  what: string,
  names: readonly Name[],
  onUnknown = (name: string): void => {
    throw new Error(`${what} has the unknown field ${name}`);
  },
): Partial<Record<Name, unknown>> {
  const fields: Partial<Record<Name, unknown>> = {};
  for (const [written, member] of pairsOf(value, what)) {
    const name = names.find((each) => each.toLowerCase() === written.toLowerCase());
    if (member === null) continue;
    if (name) fields[name] = member;
    else onUnknown(written);
  }
  return fields;
}

export function itemsOf(value: unknown, what: string): unknown[] {
  if (value === undefined || value === null) return [];
  if (!Array.isArray(value)) throw new Error(`${what} must be a list`);
  return value;
}

export function scalarOf(value: unknown, what: string): string {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  throw new Error(`${what} must be text`);
}

export const textsOf = (value: unknown, what: string): string[] =>
  itemsOf(value, what).map((item) => scalarOf(item, `each item of ${what}`));
