import test from 'ava';
import fc from 'fast-check';
import { readList } from '../../src/kube/list-stream.js';
import { SEED } from '../helpers/properties.js';

async function* inChunks(text, size) {
  for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

async function read(chunks) {
  const items = [];
  return { resourceVersion: await readList(chunks, (item) => items.push(item)), items };
}

const tricky = fc.string({ unit: fc.constantFrom('\\', '"', '[', ']', '{', '}', ',', 'é', '\n') });

test('a list gives the same items as JSON.parse, however it is laid out and cut', async (t) => {
  const items = fc.array(fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue({ maxDepth: 3 }))));
  const layout = fc.record({ size: fc.integer({ min: 1, max: 40 }), indent: fc.nat(2) });
  await fc.assert(
    fc.asyncProperty(items, tricky, layout, async (given, version, { size, indent }) => {
      const metadata = { resourceVersion: version, more: { nested: [{}] } };
      const text = JSON.stringify({ kind: version, items: given, metadata }, undefined, indent);
      t.deepEqual(await read(inChunks(text, size)), {
        resourceVersion: version,
        items: JSON.parse(text).items,
      });
    }),
    { seed: SEED },
  );
});

test('nothing else passes for a list', async (t) => {
  const metadata = '"metadata":{"resourceVersion":"1"}';
  for (const text of [
    '',
    'null',
    '{}',
    '<html>{[{</html>',
    '{"items":[]}',
    `{${metadata}}`,
    `{${metadata},"items":[null]}`,
    `{${metadata},"items":[],"other":[{}]}`,
    `{${metadata},"items":[{"a":1}`,
    `{${metadata},"items":[{"a":}]}`,
  ])
    await t.throwsAsync(read(inChunks(text, 7)), { message: /cannot use the API/ }, text);
});

test('an object that never ends is given up', async (t) => {
  async function* endless() {
    yield '{"items":[{"a":"';
    for (;;) yield 'x'.repeat(2 ** 20);
  }
  await t.throwsAsync(read(endless()), { message: /more than 16 MiB/ });
});
