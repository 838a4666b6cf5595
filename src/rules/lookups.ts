// The functions that rewrite.ts and macros.ts put in place of reads. Their names start with @, so
// that no rule can call them itself.
import {
  celFunc,
  celList,
  CelScalar,
  isCelList,
  isCelMap,
  isCelUint,
  type CelList,
  type CelValue,
} from '@bufbuild/cel';
import { optional } from './library/optional.js';
import { STEPS_FOR_AN_OBJECT } from './meter.js';
import type { Reader } from './reads.js';
import { currentRun } from './running.js';

const STEPS_FOR_EACH_ITEM_KEPT = 20;
const { BOOL, DOUBLE, DYN, STRING } = CelScalar;
const FACT = [STRING, STRING] as const;
const ENTRY = [STRING, STRING, STRING] as const;

const reader = () => currentRun() as Reader;

function requireEntry(source: string, name: string, key: string): CelValue {
  return (
    reader().entry(source, name, key) ??
    reader().miss(`${source === 'node' ? 'label' : 'key'} ${key}`)
  );
}

export const LOOKUPS = [
  celFunc('@fact', FACT, DYN, (source, name) => reader().fact(source, name)),
  celFunc(
    '@hasFact',
    FACT,
    BOOL,
    (source, name) => name === 'labels' || reader().fact(source, name) !== undefined,
  ),
  celFunc('@facts', [STRING], DYN, (source) => reader().facts(source)),
  celFunc('@entry', ENTRY, DYN, requireEntry),
  celFunc('@hasEntry', ENTRY, BOOL, (...entry) => reader().entry(...entry) !== undefined),
  celFunc('@maybeEntry', ENTRY, DYN, (...entry) => toOptional(reader().entry(...entry))),
  celFunc('@label', [STRING], DYN, (key) => requireEntry('node', 'labels', key)),
  celFunc('@labelKeys', [STRING], DYN, (prefixes) => reader().labelKeys(prefixes)),
  celFunc('@isListed', [STRING, STRING], BOOL, (prefixes, key) => reader().isListed(prefixes, key)),
  celFunc('@at', [DYN, DYN], DYN, (container, key) => {
    // Once an access is optional, so are those after it.
    if (optional.is(container)) return maybe(container, key);
    const found = lookUp(container, key);
    if (found !== undefined) return found;
    const plain = plainKey(key);
    return reader().miss(`${typeof plain === 'string' ? 'key' : 'item'} ${plain}`);
  }),
  celFunc('@maybe', [DYN, DYN], DYN, maybe),
  celFunc('@has', [DYN, STRING], BOOL, (given, key) => {
    const container = optional.is(given) ? optional.unwrap(given) : given;
    if (container === undefined || isCelMap(container)) return container?.has(key) ?? false;
    throw new Error('only a map can be asked whether it has a key');
  }),
  celFunc('@append', [DYN, DYN], DYN, (list, item) => append(list as CelList, item)),
  celFunc('@range', [DYN, DOUBLE], DYN, (range, stepsForEach) => {
    if (isCelList(range) || isCelMap(range)) reader().meter.spend(range.size * stepsForEach);
    return range;
  }),
];

const arrays = new WeakMap<CelList, CelValue[]>();

/** Grows a loop's own result in place. The library would nest one list in another for each item. */
function append(list: CelList, item: CelValue): CelList {
  reader().meter.spend(STEPS_FOR_EACH_ITEM_KEPT);
  if (arrays.get(list)?.push(item)) return list;
  const array = [...list, item];
  const result = celList(array);
  arrays.set(result, array);
  return result;
}

function toOptional(content: CelValue | undefined): CelValue {
  reader().meter.spend(STEPS_FOR_AN_OBJECT);
  return optional.wrap(content);
}

function maybe(given: CelValue, key: CelValue): CelValue {
  const container = optional.is(given) ? optional.unwrap(given) : given;
  return toOptional(container === undefined ? undefined : lookUp(container, key));
}

function lookUp(container: CelValue, given: CelValue): CelValue | undefined {
  const key = plainKey(given);
  if (isCelMap(container)) return container.get(key);
  if (isCelList(container) && (typeof key === 'bigint' || Number.isInteger(key)))
    return container.get(Number(key));
  throw new Error('only a map can be asked for a key, and only a list for a position');
}

function plainKey(key: CelValue) {
  if (isCelUint(key)) return key.value;
  if (typeof key === 'object') throw new Error('a key must be text, a number or a boolean');
  return key;
}
