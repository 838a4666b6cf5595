// A map of which only some keys are known, as a report has of the kernel's config.

const partial = new WeakSet<object>();

/** A key that it lacks is unknown. One that the host is known to lack has the value undefined. */
export function asPartial<Value extends object>(map: Value): Value {
  partial.add(map);
  return map;
}

export function isPartial(fact: unknown): boolean {
  return typeof fact === 'object' && fact !== null && partial.has(fact);
}

/** Undefined if there is no such entry, and null if it is unknown. */
export function entryIn<Value>(map: Readonly<Record<string, Value>>, key: string) {
  if (Object.hasOwn(map, key)) return map[key];
  return isPartial(map) ? null : undefined;
}
