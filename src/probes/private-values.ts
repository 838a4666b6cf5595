// A map's private values that a rule can reach without naming them, as through a computed key.

// JSON, YAML and Object.entries all skip a symbol, so no output can show what is kept under it.
const UNNAMED = Symbol('unnamed values');

/** A value is null where it is unknown, or private and not named. */
export type MapFact = Record<string, string | null>;

export function withUnnamedValues(shown: MapFact, all: ReadonlyMap<string, string>): MapFact {
  return { ...shown, [UNNAMED]: all };
}

export function unnamedValueOf(map: object, key: string): string | undefined {
  return (Reflect.get(map, UNNAMED) as ReadonlyMap<string, string> | undefined)?.get(key);
}
