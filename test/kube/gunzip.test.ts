import { gzipSync } from 'node:zlib';
import test from 'ava';
import { BadReplyError } from '../../src/kube/api-error.js';
import { gunzipText } from '../../src/kube/gunzip.js';

test('a reply is unpacked whole, and one that is cut short is an error', (t) => {
  for (const text of ['', 'é'.repeat(100_000)]) t.is(gunzipText(gzipSync(text)), text);
  const packed = gzipSync('{"items":[]}');
  for (const length of [0, 3, packed.length - 1])
    t.throws(() => gunzipText(packed.subarray(0, length)), { instanceOf: BadReplyError });
});
