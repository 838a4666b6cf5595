import test from 'ava';
import { defaultInterface } from '../../src/host/metadata-http.js';
import { MetadataClient } from '../../src/host/metadata.js';
import { answer } from '../helpers/metadata-servers.js';
import { freePorts, startHttpServer } from '../helpers/servers.js';

const TOKEN = {
  path: '/token',
  headers: {},
  sendAs: (token) => ({ 'x-token': token }),
  timeoutHint: 'a hint',
};

async function clientOf(t, handle, service = {}) {
  const server = await startHttpServer(t, handle);
  return {
    client: new MetadataClient({ origins: [server.url], ...service }),
    requests: server.requests,
  };
}

const inTurn =
  (...replies) =>
  (_, response) =>
    answer(response, replies.length > 1 ? replies.shift() : replies[0]);

test('retries throttling and server errors, a bounded number of times', async (t) => {
  t.is(await (await clientOf(t, inTurn(429, 503, ' value\r\n'))).client.get('/a'), 'value');
  const { client, requests } = await clientOf(t, inTurn(500));
  await t.throwsAsync(client.get('/a'), {
    message: 'the metadata service answered GET /a with HTTP 500',
  });
  t.is(requests.length, 4);
});

test('waits as long as Retry-After asks', async (t) => {
  const { client, requests } = await clientOf(t, (_, response) =>
    answer(response, requests.length > 1 ? 'ok' : 429, { 'retry-after': '1' }),
  );
  await client.get('/a');
  t.true(requests[1].time - requests[0].time >= 990);
});

test('retries "not ready" only where the provider has it', async (t) => {
  const notReady = { status: 410, forMs: 70_000 };
  t.is(
    await (await clientOf(t, inTurn(410, 410, 'value'), { notReady })).client.get('/a'),
    'value',
  );
  await t.throwsAsync((await clientOf(t, inTurn(410, 'value'))).client.get('/a'), {
    message: /410/,
  });
  await t.throwsAsync(
    (await clientOf(t, inTurn(410), { notReady: { status: 410, forMs: 300 } })).client.get('/a'),
    { message: /410/ },
  );
});

test('keeps to the rate limit', async (t) => {
  const { client, requests } = await clientOf(t, inTurn('value'), { requestsPerSecond: 5 });
  const start = performance.now();
  await Promise.all(Array.from({ length: 7 }, () => client.get('/a')));
  t.true(requests[5].time - start >= 1000);
});

test('renews a refused token once, for all requests together', async (t) => {
  let tokens = 0;
  const { client } = await clientOf(
    t,
    ({ method, url, headers }, response) => {
      if (method === 'PUT') answer(response, `token-${++tokens}`);
      else answer(response, headers['x-token'] === 'token-2' && url !== '/never' ? 'value' : 401);
    },
    { token: TOKEN },
  );
  t.deepEqual(await Promise.all([client.get('/a'), client.get('/b')]), ['value', 'value']);
  t.is(tokens, 2);
  await t.throwsAsync(client.get('/never'), { message: /HTTP 401$/ });
  t.is(tokens, 3);
});

test('follows no redirect', async (t) => {
  const { client, requests } = await clientOf(t, (_, response) =>
    answer(response, 302, { location: '/elsewhere' }),
  );
  await t.throwsAsync(client.get('/a'), { message: /302/ });
  t.is(requests.length, 1);
});

test('gives up on a body that is huge, endless or cut short', async (t) => {
  const fails = async (handle, message) =>
    t.throwsAsync((await clientOf(t, handle)).client.get('/a'), { message });
  await fails(inTurn('x'.repeat(70_000)), /larger than 64 KiB/);
  await fails((_, response) => response.write('x'), /no answer to GET .* in 2 s/);
  await fails(
    (_, response) =>
      response.writeHead(200, { 'content-length': 9 }).write('m6i', () => response.destroy()),
    /ECONNRESET/,
  );
});

test('a token that would break a header is refused without being quoted', async (t) => {
  const { client } = await clientOf(t, inTurn('secret\r\nx: y'), { token: TOKEN });
  await t.throwsAsync(client.get('/a'), { message: 'the metadata service gave a malformed token' });
});

test('tries the next address when one cannot be reached, and names the first if none can', async (t) => {
  const closed = `http://127.0.0.1:${(await freePorts(1))[0]}`;
  const { url } = await startHttpServer(t, inTurn('value'));
  t.is(await new MetadataClient({ origins: [closed, url] }).get('/a'), 'value');
  await t.throwsAsync(new MetadataClient({ origins: [closed, 'http://[::1]:0'] }).get('/a'), {
    message: `GET ${closed}/a failed: ECONNREFUSED`,
  });
});

test('a link-local address goes out by the default route', (t) => {
  const route = (destination, device) =>
    `${destination} ${'0'.repeat(32)} 00 ${'0'.repeat(32)} 00000400 00000001 00000000 00000003 ${device.padStart(8)}\n`;
  const [everywhere, nearby] = [`${'0'.repeat(32)} 00`, `fe80${'0'.repeat(28)} 40`];
  t.is(
    defaultInterface(route(nearby, 'cali1') + route(everywhere, 'lo') + route(everywhere, 'ens3')),
    'ens3',
  );
  t.throws(() => defaultInterface(route(everywhere, 'lo')), { message: /no default IPv6 route/ });
});

test('a document that is not JSON is not quoted', async (t) => {
  const { client } = await clientOf(t, inTurn('secret'));
  await t.throwsAsync(client.getJson('/a'), {
    message: 'the reply to GET /a is not the expected JSON',
  });
});
