import { formatValue } from '../format.js';
import { Dict, isMap, sortedEntries, type List, type Value } from '../values.js';
import { takes, takesMany, type Functions } from './define.js';

function dictOf(...items: List): Dict {
  const dict = new Dict();
  for (let index = 0; index < items.length; index += 2) {
    const [key = null, value = ''] = items.slice(index, index + 2);
    dict.set(formatValue(key), value);
  }
  return dict;
}

function dig(...items: List): Value {
  const [fallback = null, dict = null] = items.slice(-2);
  let found: Value | undefined = dict;
  for (const key of items.slice(0, -2)) {
    if (!(found instanceof Dict) || typeof key !== 'string')
      throw new Error(`expected keys, a default and a dict${isMap(found) ? ' made by dict' : ''}`);
    found = found.get(key);
    if (found === undefined) return fallback;
  }
  return found;
}

const filtered = (keeps: boolean) =>
  takesMany(['dict'], 'string', (dict, ...keys) => {
    const named = new Set(keys);
    return new Dict(sortedEntries(dict).filter(([key]) => named.has(key) === keeps));
  });

export const DICTS: Functions = {
  dict: takesMany([], 'glance', dictOf),
  get: takes(['dict', 'string'], (dict, key) => (dict.has(key) ? (dict.get(key) ?? null) : '')),
  set: takes(['dict', 'string', 'glance'], (dict, key, value) => dict.set(key, value)),
  unset: takes(['dict', 'string'], (dict, key) => {
    dict.delete(key);
    return dict;
  }),
  hasKey: takes(['dict', 'string'], (dict, key) => dict.has(key)),
  // Sprig gives these two in a random order, which would make labels change.
  keys: takesMany([], 'dict', (...dicts) => dicts.flatMap(sortedEntries).map(([key]) => key)),
  values: takes(['dict'], (dict) => sortedEntries(dict).map(([, value]) => value)),
  pluck: takesMany(['string'], 'dict', (key, ...dicts) =>
    dicts.filter((dict) => dict.has(key)).map((dict) => dict.get(key) ?? null),
  ),
  pick: filtered(true),
  omit: filtered(false),
  dig: takesMany(['any', 'any', 'any'], 'any', dig),
};
