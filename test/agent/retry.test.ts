import { mock } from 'node:test';
import test from 'ava';
import { Retry } from '../../src/agent/retry.js';
import { ApiError } from '../../src/kube/api-error.js';
import { stopClock } from '../helpers/clock.js';

const STEP = 50;

/** `wait` fails once, and gives the wait in milliseconds, rounded up to a step. */
function setUp(t, random, pace?) {
  const clock = stopClock(t);
  mock.method(Math, 'random', () => random);
  const retry = new Retry('work', () => {}, pace);
  const wait = async (cause = new Error('down')) => {
    const [start, state] = [clock.time, { isOver: false }];
    void retry.afterFailure(cause).then(() => (state.isOver = true));
    while (!state.isOver) await clock.advance(STEP);
    return clock.time - start;
  };
  const waits = async (count) => (count ? [await wait(), ...(await waits(count - 1))] : []);
  return { retry, wait, waits };
}

test.serial('the wait doubles up to a limit, and starts again after a success', async (t) => {
  const { retry, waits } = setUp(t, 1);
  t.deepEqual(await waits(8), [250, 500, 1000, 2000, 4000, 8000, 15_000, 15_000]);
  retry.succeeded();
  t.deepEqual(await waits(2), [250, 500]);
});

test.serial('jitter leaves at least a quarter of the wait', async (t) => {
  const { waits } = setUp(t, 0);
  t.deepEqual((await waits(6)).slice(2), [250, 500, 1000, 2000]);
});

test.serial('a job that has worked spreads its first retry', async (t) => {
  const { retry, waits } = setUp(t, 1, { first: 1000, longest: 3000, spread: 5000 });
  t.deepEqual(await waits(3), [1000, 2000, 3000]);
  retry.succeeded();
  t.deepEqual(await waits(2), [6000, 2000]);
});

test.serial('the wait that the server asks for is added, up to two minutes', async (t) => {
  const { wait } = setUp(t, 1);
  t.is(await wait(new ApiError(429, undefined, '3')), 3250);
  t.is(await wait(new ApiError(429, undefined, '86400')), 120_500);
});
