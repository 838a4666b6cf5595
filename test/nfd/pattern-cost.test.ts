import assert from 'node:assert';
import { RE2JS } from '@bufbuild/re2';
import test from 'ava';
import fc from 'fast-check';
import { instructionsIn, stepsToCompile } from '../../src/model/pattern-cost.js';
import { STEPS } from '../../src/nfd/objects/allowance.js';
import { holds } from '../helpers/properties.js';

const PIECES = String.raw`a bcdefghi ? * | ^ [(] [)] []) ] [[:alpha:])] \) \( \Q)\E \Q\E (?i) {2} {9,}`;

test('the estimate is never far below the size of the compiled pattern', (t) => {
  const run = fc
    .array(fc.constantFrom(...PIECES.split(' ')), { maxLength: 5 })
    .map((pieces) => pieces.join(''));
  const repeat = fc.constantFrom('{20}', '{0,20}', '{20,}', '');
  const patterns = fc
    .tuple(run, run, run, repeat, run, repeat)
    .map(([a, b, c, inner, d, outer]) => `(${a}(?:${b}mnopqrstuvwxyz)${c}${inner})${d}${outer}`);
  holds(
    t,
    [patterns],
    (pattern) => {
      let size = 0;
      try {
        size = RE2JS.compile(pattern).re2().prog.numInst();
      } catch {
        // A bad pattern has no program.
      }
      assert.ok(size <= 2 * instructionsIn(pattern), `${size} instructions`);
    },
    2000,
  );
});

test('a short pattern that would fill the memory of a pod is too much work', (t) => {
  t.true(stepsToCompile(`(?:${'a'.repeat(100)}){1000}`) > STEPS.each);
});

test('repeats side by side cost little', (t) => {
  t.true(stepsToCompile('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$') < STEPS.least);
});
