import { celEnv, celFunc, CelScalar } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { patterns } from '../patterns.js';
import { currentRun } from '../running.js';
import { compareVersions } from '../versions.js';
import { findFunctions } from './find.js';
import { listFunctions } from './lists.js';
import { mapFunctions } from './maps.js';
import { equalityFunctions } from './operators.js';
import { optionalFunctions } from './optional.js';
import { quantityFunctions } from './quantity.js';
import { semverFunctions } from './semver.js';
import { stringFunctions } from './strings.js';

const { BOOL, DOUBLE, INT, STRING } = CelScalar;

/** The library's gives NaN for any text that is no number, which would make a label of it. */
function toDouble(text: string): number {
  const number = Number(text);
  if (Number.isNaN(number) && text.toLowerCase() !== 'nan')
    throw new Error(`"${text.slice(0, 40)}" is not a number`);
  return number;
}

/** Every function and operator that works on values alone, the standard ones too. */
export const FUNCTIONS = [
  ...celEnv({
    re2: patterns,
    funcs: [
      ...strings,
      ...stringFunctions,
      ...equalityFunctions,
      ...optionalFunctions,
      ...listFunctions,
      ...mapFunctions,
      ...findFunctions,
      ...quantityFunctions,
      ...semverFunctions,
      celFunc('double', [STRING], DOUBLE, toDouble),
      celFunc('matches', [STRING, STRING], BOOL, (text, pattern) =>
        patterns.compile(pattern).test(text),
      ),
      celFunc('compareVersions', [STRING, STRING], INT, (a, b) =>
        // A version that the host lacks is "", as a driver's is until it loads.
        a && b ? BigInt(compareVersions(a, b)) : currentRun().miss('version to compare'),
      ),
    ],
  }).funcs,
];
