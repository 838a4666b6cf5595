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

const { BOOL, INT, STRING } = CelScalar;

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
