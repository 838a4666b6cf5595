/** The keys and list positions that lead to a value. */
export type Path = readonly (string | number)[];

export interface Problem {
  path: Path;
  /** Starts with the path, as people write it. */
  message: string;
  /** For a mistake inside a text: that text from the mistake to its end. */
  rest?: string;
}

/** As people write it, such as `rules[0].when`. */
export function placeOf(path: Path): string {
  const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
  return place.replace(/^\./, '');
}

export function problemAt(path: Path, cause: string): Problem {
  return { path, message: path.length > 0 ? `${placeOf(path)}: ${cause}` : cause };
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(document: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key)
        ? (value as Record<string, unknown>)[key]
        : undefined,
    document,
  );
}
