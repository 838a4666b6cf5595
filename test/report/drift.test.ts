import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { Pool } from '../../src/report/drift.js';
import { ok } from '../helpers/planning.js';
import { holds } from '../helpers/properties.js';

/** A host for each count of NUMA nodes and of huge pages, which null makes unknown. */
function driftsOf(counts, fact = 'numa.nodes') {
  const pool = new Pool();
  for (const [index, nodes] of counts.entries()) {
    const hugePages = nodes === 0 ? [] : [{ size: '1Gi', pages: nodes }];
    const facts = nodes === null ? {} : { numa: ok({ nodes }), memory: ok({ hugePages }) };
    pool.add(`n${index}`, new Map(Object.entries(facts)));
  }
  return pool.drifts().filter((each) => each.fact === fact);
}

test('hosts that differ in the same way are one finding', (t) => {
  t.deepEqual(driftsOf([2, 1, 2, 2, 1, 4, 2, null]), [
    {
      fact: 'numa.nodes',
      from: 2,
      to: 1,
      nodes: ['n1', 'n4'],
      peers: 5,
      agreeing: 4,
      hasMajority: true,
    },
    { fact: 'numa.nodes', from: 2, to: 4, nodes: ['n5'], peers: 6, agreeing: 4, hasMajority: true },
  ]);
});

test('a host is listed exactly if no more than half of those that are known are like it', (t) => {
  const counts = fc.array(fc.option(fc.nat(3)), { maxLength: 9 });
  holds(t, [counts, fc.constantFrom('numa.nodes', 'memory.hugePages')], (values, fact) => {
    const known = values.filter((value) => value !== null);
    const isOdd = (value) => known.filter((other) => other === value).length * 2 <= known.length;
    const expected = values.flatMap((value, n) => (value !== null && isOdd(value) ? `n${n}` : []));
    const drifts = driftsOf(values, fact);
    assert.deepEqual(drifts.flatMap(({ nodes }) => nodes).toSorted(), expected);
    for (const { hasMajority } of drifts) assert.equal(hasMajority, !known.every(isOdd));
  });
});
