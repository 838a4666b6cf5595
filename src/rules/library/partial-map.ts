// A map whose keys are all known, though some of its values are not.
import { celMap, type CelInput, type CelMap, type CelValue } from '@bufbuild/cel';

export type Key = Parameters<CelMap['get']>[0];

const knownParts = new WeakMap<CelMap, CelMap>();

/** Whatever looks at the value of a key in `deferred` calls its function, which may throw. */
export function partialMap(
  known: Map<string, CelInput>,
  deferred: ReadonlyMap<string, () => CelValue>,
): CelMap {
  const plain = celMap(known);
  if (deferred.size === 0) return plain;
  for (const key of deferred.keys()) known.set(key, '');

  const get = (key: Key) => (deferred.get(key as string) ?? (() => plain.get(key)))();
  function* entries() {
    for (const key of plain.keys()) yield [key, get(key)];
  }
  const map = Object.assign(Object.create(plain) as CelMap, {
    get,
    has: (key: Key) => plain.has(key),
    entries,
    *values() {
      for (const key of plain.keys()) yield get(key);
    },
    forEach(visit: (value: unknown, key: unknown) => void) {
      for (const [key, value] of entries()) visit(value, key);
    },
  });
  knownParts.set(map, plain);
  return map;
}

/** The same map with empty text for what is deferred, which is good enough to weigh it. */
export function knownPartOf(map: CelMap): CelMap {
  return knownParts.get(map) ?? map;
}
