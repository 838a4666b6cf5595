// What loops with two variables, and maps with optional entries, are expanded to.
import {
  celFunc,
  CelScalar,
  isCelList,
  isCelMap,
  isCelUint,
  type CelList,
  type CelMap,
  type CelValue,
} from '@bufbuild/cel';
import { LIST } from './operators.js';
import { contentOf } from './optional.js';

type Pair = [key: CelValue, value: CelValue | undefined];

const { DYN } = CelScalar;

function toMap(pairs: Pair[]) {
  const map = new Map<string | bigint | boolean, CelValue>();
  for (const [given, value] of pairs) {
    const key = isCelUint(given) ? given.value : given;
    if (typeof key === 'object' || typeof key === 'number') throw new Error('unsupported key type');
    if (value === undefined) continue;
    if (map.has(key)) throw new Error(`map key conflict: ${key}`);
    map.set(key, value);
  }
  return map;
}

function pairsIn(list: CelList): [CelValue, CelValue][] {
  return Array.from(list, (pair) => [...(pair as CelList)] as [CelValue, CelValue]);
}

function requireMap(value: CelValue): CelMap {
  if (isCelMap(value)) return value;
  throw new Error('transformMapEntry must give a map for each entry');
}

export const mapFunctions = [
  celFunc('@keys', [DYN], LIST, (range) => {
    if (isCelList(range)) return Array.from({ length: range.size }, (_, index) => BigInt(index));
    if (isCelMap(range)) return [...range.keys()];
    throw new Error('only a list or a map can be looped over');
  }),
  celFunc('@fromPairs', [LIST], DYN, (pairs) => toMap(pairsIn(pairs))),
  celFunc('@fromOptionalPairs', [LIST], DYN, (pairs) =>
    toMap(pairsIn(pairs).map(([key, value]) => [key, contentOf(value)])),
  ),
  celFunc('@merge', [LIST], DYN, (maps) => toMap([...maps].flatMap((map) => [...requireMap(map)]))),
  // An output is read after the run, when it is too late to meet an unknown value.
  celFunc('@settled', [DYN], DYN, (value) => (isCelMap(value) ? new Map(value) : value)),
];
