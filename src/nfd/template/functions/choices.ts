import { deepEqual, isTrue, kindOf } from '../values.js';
import { takes, takesMany, type Functions } from './define.js';

export const CHOICES: Functions = {
  default: takesMany(['glance'], 'glance', (fallback, value = null) =>
    isTrue(value) ? value : fallback,
  ),
  empty: takes(['glance'], (value) => !isTrue(value)),
  coalesce: takesMany([], 'glance', (...values) => values.find(isTrue) ?? null),
  all: takesMany([], 'glance', (...values) => values.every(isTrue)),
  any: takesMany([], 'glance', (...values) => values.some(isTrue)),
  ternary: takes(['glance', 'glance', 'bool'], (yes, no, condition) => (condition ? yes : no)),
  deepEqual: takes(['any', 'any'], deepEqual),
  kindOf: takes(['glance'], kindOf),
  kindIs: takes(['string', 'glance'], (kind, value) => kindOf(value) === kind),
  fail: takes(['string'], (message) => {
    throw new Error(message);
  }),
};
