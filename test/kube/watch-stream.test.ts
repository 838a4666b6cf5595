import { once } from 'node:events';
import http from 'node:http';
import test from 'ava';
import { readWatch } from '../../src/kube/watch-stream.js';
import { startHttpServer } from '../helpers/servers.js';

const BOOKMARK = '{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"7"}}}\n';

async function watchOf(t, afterBookmark) {
  const { url } = await startHttpServer(t, (_, response) =>
    response.write(`${BOOKMARK}{"type":"MODI`, () => afterBookmark(response)),
  );
  const request = http.get(url).on('error', () => {});
  const [stream] = await once(request, 'response');
  return readWatch(stream, '1', () => t.fail(), 500);
}

test('a silent or half-open watch is given up, and resumes where it was', async (t) => {
  t.is(await watchOf(t, () => {}), '7');
});

test('a watch that is cut is a failure', async (t) => {
  await t.throwsAsync(watchOf(t, (response) => response.destroy()));
});
