import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { parseOsRelease } from '../../src/probes/os-release.js';
import { os } from '../../src/probes/os.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { holds } from '../helpers/properties.js';

const readWith = (t, text, files = {}) =>
  read(os, createHostTree(t, { 'etc/os-release': text, ...files }));

test('reads the file however it was saved', async (t) => {
  for (const text of [
    'ID=talos\nVERSION_ID=v1.14.0',
    '\uFEFFID="talos"\r\n\r\n  VERSION_ID = \'v1.14.0\' \r\n',
    '# ID=no\nid=talos # yes\nexport Version_Id=v1.14.0\n',
  ]) {
    t.deepEqual(
      (await readWith(t, text)).labels,
      {
        'hostcaps.dev/os': 'linux',
        'kubernetes.io/os': 'linux',
        'hostcaps.dev/os.id': 'talos',
        'hostcaps.dev/os.version': 'v1.14.0',
        'hostcaps.dev/os.version.major': '1',
      },
      text,
    );
  }
});

test('falls back to /usr/lib, follows absolute links, and never merges', async (t) => {
  const files = { 'usr/lib/os-release': 'ID=flatcar\nVERSION_ID=4459.0.0' };
  t.like((await readWith(t, null, files)).facts, { id: 'flatcar' });
  t.like((await readWith(t, link('/usr/lib/os-release'), files)).facts, { id: 'flatcar' });
  t.like((await readWith(t, 'ID=arch', files)).facts, { id: 'arch', version: undefined });
});

test('gives every key, and cannot tell only about a broken line', async (t) => {
  const { facts } = await readWith(t, 'ID=rhcos\nostree_version="4 1"\nA=\nB=""\nCUT="x');
  t.deepEqual(facts.release, { ID: 'rhcos', OSTREE_VERSION: '4 1', A: '', B: '', CUT: null });
  t.deepEqual(facts.unsetKeys, ['A']);
});

test('a missing, empty or truncated file is a failure', async (t) => {
  for (const text of [null, '', 'NAME=x', 'ID="ubu', 'ID=ubuntu\nVERSION_ID="24.'])
    t.is((await readWith(t, text)).state, 'failed', String(text));
});

test('undoes each kind of shell quoting', (t) => {
  const quotings = [
    (text) => `"${text.replaceAll(/[$"\\`]/g, '\\$&')}"`,
    (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`,
    (text) => text.replaceAll(/\W/g, '\\$&'),
  ];
  holds(
    t,
    [
      fc.string().map((text) => text.trim()),
      fc.constantFrom(...quotings),
      fc.string({ unit: 'binary' }),
    ],
    (text, quote, junk) => {
      assert.equal(parseOsRelease(`${junk}\nNAME=${quote(text)}\n`).get('NAME'), text);
    },
  );
});
