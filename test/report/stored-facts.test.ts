import assert from 'node:assert/strict';
import test from 'ava';
import { PROBES } from '../../src/probes/list.js';
import { fromStored, toPacked, toPlain } from '../../src/report/stored-facts.js';
import { holds } from '../helpers/properties.js';
import { anyFactsOf } from '../helpers/random-facts.js';

for (const { name, facts: docs } of PROBES)
  test(`any facts of ${name} come back as they were, plain or packed`, (t) => {
    holds(
      t,
      [anyFactsOf(docs)],
      (facts) => {
        for (const stored of [toPlain(facts, docs), toPacked(facts, docs)])
          assert.deepEqual(fromStored(JSON.parse(JSON.stringify(stored)), docs), facts);
      },
      40,
    );
  });
