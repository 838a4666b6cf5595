import type { FactDoc, FactDocs } from '../probes/probe.js';

const EMPTY = { string: '', int: 0n, bool: false, list: [], map: new Map() };

// Many rules read the same long list.
const converted = new WeakMap<object, unknown>();

/** Facts as CEL takes them. One that the host lacks is empty, so `cloud.provider == "aws"` is false on metal. */
export function toBinding(
  facts: Record<string, unknown>,
  docs: FactDocs | undefined,
  names = Object.keys(facts),
) {
  return new Map(names.map((name) => [name, toValue(facts[name], docs?.[name])]));
}

function toValue(value: unknown, [type = 'string', , fields]: FactDoc | [] = []): unknown {
  if (value === undefined || value === null) return EMPTY[type];
  if (typeof value === 'number') return BigInt(Math.trunc(value));
  if (typeof value !== 'object') return value;
  if (!converted.has(value)) {
    const item = (each: unknown) =>
      fields ? toBinding(each as Record<string, unknown>, fields, Object.keys(fields)) : each;
    converted.set(value, Array.isArray(value) ? value.map(item) : new Map(Object.entries(value)));
  }
  return converted.get(value);
}
