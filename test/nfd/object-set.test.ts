import test from 'ava';
import { ObjectSet } from '../../src/nfd/cluster/object-set.js';
import { featureObject, ruleObject } from '../helpers/object-cluster.js';

const sized = (name, kib) => ruleObject(name, { vars: { filler: 'x'.repeat(kib * 1024) } });
const itemsOf = (set) => set.takeReading().facts.items;
const leftOut = (set) =>
  itemsOf(set).flatMap(({ metadata, unreadable }) => (unreadable ? [metadata.name] : []));

function setOf(objects, earlier?) {
  const set = new ObjectSet(earlier);
  for (const object of objects) set.add(structuredClone(object));
  return set;
}

test('an edit of metadata, or a new list in another order, gives the same reading', (t) => {
  const [a, b] = [sized('a', 1), sized('b', 600)];
  const set = setOf([a, b]);
  const reading = set.takeReading();
  set.add({
    ...structuredClone(a),
    metadata: { name: 'a', resourceVersion: '9', labels: { x: 'y' } },
  });
  t.is(set.takeReading(), reading);
  t.is(setOf([b, a], set).takeReading(), reading);
});

test('a change of one object leaves the others their identity', (t) => {
  const set = setOf([sized('a', 1), sized('b', 1), sized('c', 1)]);
  const [a, b] = itemsOf(set);
  const next = itemsOf(setOf([sized('a', 1), sized('b', 2)], set));
  t.deepEqual([next.length, next[0] === a, next[1] === b], [2, true, false]);
});

test("nothing is kept of what NFD's worker found", (t) => {
  const annotations = { 'nfd.node.kubernetes.io/worker.version': 'v0.19.0' };
  const worker = (labels) => featureObject('n1', 'n1', { labels }, { annotations });
  const set = setOf([worker({ a: '1' })]);
  const reading = set.takeReading();
  t.deepEqual(reading.facts.items, []);
  set.add(worker({ a: '2' }));
  t.is(set.takeReading(), reading);
});

test('objects of one name in two namespaces are two', (t) => {
  const [a, b] = ['a', 'b'].map((namespace) => featureObject('f', 'n1', {}, { namespace }));
  const set = setOf([a, b]);
  set.delete(a);
  t.deepEqual(
    itemsOf(set).map(({ metadata }) => metadata.namespace),
    ['b'],
  );
});

test('an object that is too large or too deep is left out alone', (t) => {
  const set = setOf([sized('a', 1), sized('big', 513)]);
  set.add({ metadata: { name: 'deep' }, spec: JSON.parse('['.repeat(1e5) + ']'.repeat(1e5)) });
  t.deepEqual(leftOut(set), ['big', 'deep']);
  t.false(set.hasRoomAgain);
});

test('objects past the room for all are left out, until there is room again', (t) => {
  const objects = Array.from({ length: 9 }, (_, index) => sized(`o${index}`, 500));
  const set = setOf([...objects, sized('small', 1)]);
  set.add(objects[0]);
  t.deepEqual([leftOut(set), set.hasRoomAgain], [['o8'], false]);
  set.delete(objects[0]);
  t.true(set.hasRoomAgain);
});

test('too many objects, or one with no name, fail the list', (t) => {
  const set = setOf(Array.from({ length: 1000 }, (_, index) => ruleObject(`o${index}`)));
  set.add(ruleObject('o1'));
  t.throws(() => set.add(ruleObject('more')), { message: /more than 1000 objects/ });
  t.throws(() => setOf([{ metadata: null }]), { message: /no name/ });
});
