import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';

test('an unknown answer is asked for again', (t) => {
  const cache = new ProbeCache();
  t.deepEqual(
    [null, false, true].map((answer) => cache.nextRound()('a', () => answer)),
    [null, false, false],
  );
});

test('an answer is kept while it is used, and a failure is not', async (t) => {
  const cache = new ProbeCache();
  await t.throwsAsync(cache.nextRound()('a', () => Promise.reject(new Error('busy'))));
  t.is(await cache.nextRound()('a', async () => 1), 1);
  t.is(await cache.nextRound()('a', async () => 2), 1);
  cache.nextRound();
  t.is(await cache.nextRound()('a', async () => 3), 3);
});
