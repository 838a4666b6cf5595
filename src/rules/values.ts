import { celList, type CelInput, type CelMap, type CelValue } from '@bufbuild/cel';
import { CMDLINE_FACT, spellingIn } from '../probes/cmdline.js';
import { unnamedValueOf } from '../probes/private-values.js';
import type { FactDoc, FactDocs } from '../probes/probe.js';
import { partialMap, type Key } from './library/partial-map.js';
import { currentRun } from './running.js';

type Fields = Record<string, unknown>;

const EMPTY = { string: '', int: 0n, bool: false, list: [], map: new Map() };

// Many rules read the same long list.
const converted = new WeakMap<object, CelInput>();

/**
 * A fact as CEL takes it. One that the host lacks is empty, so `cloud.provider == "aws"` is false on
 * metal. A field or an entry that is null is unknown to whatever looks at it.
 */
export function toFactValue(fact: unknown, doc: FactDoc | undefined, path: string): CelInput {
  if (typeof fact !== 'object' || fact === null) return convert(fact, doc, path);
  if (!converted.has(fact)) converted.set(fact, convert(fact, doc, path));
  return converted.get(fact) as CelInput;
}

function convert(value: unknown, doc: FactDoc | undefined, path: string): CelInput {
  const [type = 'string', , fields] = doc ?? [];
  if (value === undefined) return EMPTY[type];
  if (typeof value === 'number') return BigInt(Math.trunc(value));
  if (typeof value !== 'object') return value as CelInput;
  if (!Array.isArray(value)) return convertMap(value as Fields, path);
  return fields ? celList(value.map((item: Fields) => convertItem(item, fields, path))) : value;
}

function convertItem(item: Fields, fields: FactDocs, list: string): CelInput {
  const [known, deferred] = [new Map<string, CelInput>(), new Map<string, () => CelValue>()];
  for (const name in fields) {
    const path = `${list}[].${name}`;
    if (item[name] === null) deferred.set(name, () => currentRun().meetUnknown(path));
    else known.set(name, convert(item[name], fields[name], path));
  }
  return partialMap(known, deferred);
}

function convertMap(map: Fields, path: string): CelInput {
  const [known, deferred] = [new Map<string, CelInput>(), new Map<string, () => CelValue>()];
  for (const [key, value] of Object.entries(map)) {
    if (value === null) deferred.set(key, () => unnamedValue(map, key, path));
    else if (value !== undefined) known.set(key, convert(value, undefined, path));
  }
  const result = partialMap(known, deferred);
  return path === CMDLINE_FACT ? withEitherSpelling(result, map) : result;
}

function withEitherSpelling(parameters: CelMap, fact: Fields): CelMap {
  const [get, has] = [parameters.get.bind(parameters), parameters.has.bind(parameters)];
  const spelt = (key: Key) => {
    if (typeof key !== 'string' || Object.hasOwn(fact, key)) return key;
    currentRun().meter.spend(parameters.size);
    return spellingIn(fact, key);
  };
  return Object.assign(parameters, {
    get: (key: Key) => get(spelt(key)),
    has: (key: Key) => has(spelt(key)),
  });
}

function unnamedValue(map: Fields, key: string, path: string): string {
  const value = unnamedValueOf(map, key);
  if (value === undefined) return currentRun().meetUnknown(`${path}[${JSON.stringify(key)}]`);
  currentRun().meetPrivate();
  return value;
}
