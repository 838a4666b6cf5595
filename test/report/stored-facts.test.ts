import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { PROBES } from '../../src/probes/list.js';
import { fromStored, toPacked, toPlain } from '../../src/report/stored-facts.js';
import { holds } from '../helpers/properties.js';

const text = fc.oneof(
  fc.constantFrom('', '-', '?', '"', '\\', 'a b', 'a\nb', 'true', '__proto__', 'name'),
  fc.string({ unit: 'binary' }),
);

const valueOf = ([type, , fields]) =>
  ({
    string: () => text,
    int: () => fc.maxSafeInteger(),
    bool: () => fc.boolean(),
    list: () => fc.array(fields ? factsOf(fields) : text, { maxLength: 3 }),
    map: () => fc.array(fc.tuple(text, fc.option(text))).map(Object.fromEntries),
  })[type]();

const factsOf = (docs) =>
  fc.record(
    Object.fromEntries(
      Object.entries<any>(docs).map(([name, doc]) => [name, fc.option(valueOf(doc))]),
    ),
    { requiredKeys: [], noNullPrototype: true },
  );

for (const { name, facts: docs } of PROBES)
  test(`any facts of ${name} come back as they were, plain or packed`, (t) => {
    holds(
      t,
      [factsOf(docs)],
      (facts) => {
        for (const stored of [toPlain(facts, docs), toPacked(facts, docs)])
          assert.deepEqual(fromStored(JSON.parse(JSON.stringify(stored)), docs), facts);
      },
      40,
    );
  });
