import path from 'node:path';
import test from 'ava';
import { HOSTS } from '../fixtures/hosts.js';
import { createHostTree } from '../helpers/host-tree.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const config = {
  rules: [
    {
      name: 'gpu',
      when: 'pci.devices.exists(d, d.vendor == "10de")',
      labelsFrom: '{"distro": os.id}',
    },
  ],
};

test('a replay gives what the host itself gives under the same rules', async (t) => {
  const host = createHostTree(t, {
    ...HOSTS['gpu-server'],
    'etc/hostcaps/features.d/a': 'a=b\nbad key',
  });
  const snapshot = temporaryFile(t, `\uFEFF${JSON.stringify(await printJson(t, { host }))}`);
  t.deepEqual(
    await printJson(t, { host: createHostTree(t, {}, {}), config, args: ['--from', snapshot] }),
    await printJson(t, { host, config }),
  );
});

test('version 1 opens whole, and takes nothing from the host that replays it', async (t) => {
  const args = ['--from', path.join(PROJECT, 'test/fixtures/snapshot-v1.json')];
  const { labels, sources } = await printJson(t, { host: createHostTree(t), config, args });
  t.like(labels, {
    distro: 'talos',
    'gpu.hostcaps.dev/nvidia': '1',
    'hostcaps.dev/arch': undefined,
  });
  t.like(sources, {
    cloud: { state: 'failed', error: 'no answer' },
    usb: { state: 'disabled' },
    arch: { state: 'unavailable' },
  });
});

test('a bad snapshot exits 2 and names the cause', async (t) => {
  const withPci = (pci) =>
    JSON.stringify({ version: 1, sources: { pci: { state: 'ok' } }, facts: { pci } });
  for (const [text, message] of [
    ['{', /JSON/],
    ['null', /not the output of hostcaps --print -o json/],
    ['{"version":2,"sources":{},"facts":{}}', /its version is 2/],
    [withPci({}), /facts.pci.devices must be of the type list/],
    [
      withPci({ devices: [{ vendor: 1 }] }),
      /facts.pci.devices\[0\].vendor must be of the type string/,
    ],
  ]) {
    const { code, stderr } = await runProgram(t, {
      host: createHostTree(t),
      args: ['--print', '--from', temporaryFile(t, text)],
    });
    t.is(code, 2);
    t.regex(stderr, message);
  }
});
