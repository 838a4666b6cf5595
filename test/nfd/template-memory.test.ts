// It measures the heap, so it has a process to itself.
import v8 from 'node:v8';
import vm from 'node:vm';
import test from 'ava';
import { parseTemplate } from '../../src/nfd/template/template.js';

v8.setFlagsFromString('--expose-gc');
const collect = vm.runInNewContext('gc');

function heapMib(): number {
  collect();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

test('a large pattern is not kept after its template has run', (t) => {
  const before = heapMib();
  for (const letter of 'abcdefghijklmnopqrstuvwxyz')
    t.is(
      parseTemplate(`{{ regexMatch "(?:${letter.repeat(15)}){1000}" "x" }}`).render(null),
      'false',
    );
  const growth = heapMib() - before;
  t.true(growth < 20, `the heap grew by ${growth} MiB`);
});
