import { spend } from '../limits.js';
import { deepEqual, describe, isList, isTrue, type List, type Value } from '../values.js';
import { takes, takesMany, withMustTwins, type Functions } from './define.js';
import { integerOf } from './numbers.js';

const holds = (list: List, wanted: Value) => list.some((item) => deepEqual(wanted, item));

function asList(value: Value): List {
  if (!isList(value)) throw new Error(`expected a list, and got ${describe(value)}`);
  return value;
}

function unique(list: List): List {
  // Text is the usual case, and comparing each pair would cost too many steps on a large host.
  const texts = new Set<string>();
  const others: Value[] = [];
  return list.filter((item) => {
    spend(1);
    if (typeof item === 'string') return !texts.has(item) && texts.add(item);
    return !holds(others, item) && others.push(item);
  });
}

function slice(list: List, start = 0, end = list.length): Value {
  if (list.length === 0) return null;
  if (start < 0 || start > end || end > list.length)
    throw new Error(`${start} to ${end} is out of range`);
  return list.slice(start, end);
}

const append = takes(['list', 'glance'], (list, item) => [...list, item]);

export const LISTS: Functions = {
  list: takesMany([], 'glance', (...items) => items),
  tuple: takesMany([], 'glance', (...items) => items),
  concat: takesMany([], 'list', (...lists) => lists.flatMap((list) => list)),
  ...withMustTwins({
    first: takes(['glance'], (list) => asList(list).at(0) ?? null),
    last: takes(['glance'], (list) => asList(list).at(-1) ?? null),
    rest: takes(['list'], (list) => list.slice(1)),
    initial: takes(['list'], (list) => list.slice(0, -1)),
    append,
    push: append,
    prepend: takes(['list', 'glance'], (list, item) => [item, ...list]),
    reverse: takes(['list'], (list) => list.toReversed()),
    compact: takes(['list'], (list) => list.filter(isTrue)),
    uniq: takes(['list'], unique),
    without: takesMany(['list'], 'any', (list, ...unwanted) =>
      list.filter((item) => !holds(unwanted, item)),
    ),
    has: takes(['any', 'glance'], (wanted, list) => list !== null && holds(asList(list), wanted)),
    slice: takesMany(['list'], 'any', (list, ...bounds) =>
      slice(list, ...bounds.map(integerOf).map(Number)),
    ),
  }),
};
