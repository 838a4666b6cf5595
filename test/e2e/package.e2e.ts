import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { clusterTests } from '../helpers/cluster-tests.js';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { copyOfRepository, npm } from './install.js';

const { setUp } = clusterTests();

async function works(t, program, installed) {
  const { node, once, run } = await setUp(t, { program });
  t.regex((await run({ args: ['--print'] })).stdout, /hostcaps.dev\/os.id +ubuntu/);
  t.true(fs.existsSync(program.replace(/hostcaps$/, 'kubectl-hostcaps')));
  await once();
  t.is((await node.labels())['hostcaps.dev/os.id'], 'ubuntu');

  for (const file of [
    'hostcaps.service',
    'hostcaps-once.service',
    'hostcaps-once.timer',
    'user/hostcaps.service',
  ]) {
    t.true(fs.existsSync(path.join(installed, 'systemd', file)), file);
  }
  const licences = fs.readFileSync(path.join(installed, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8');
  for (const name of ['@kubernetes/client-node', 'commander', 'winston', 'systeminformation'])
    t.regex(licences, new RegExp(`^${name} \\d`, 'm'));
  t.false(fs.existsSync(path.join(installed, 'node_modules')));
}

test("installs from npm pack's tarball", async (t) => {
  const [repository, prefix] = [await copyOfRepository(t), temporaryDirectory(t)];
  fs.symlinkSync(path.join(PROJECT, 'node_modules'), path.join(repository, 'node_modules'));
  const [{ filename }] = JSON.parse(await npm(['pack', '--json', '--silent'], repository));
  await npm(['install', '--global', '--prefix', prefix, path.join(repository, filename)], prefix);
  await works(t, `${prefix}/bin/hostcaps`, `${prefix}/lib/node_modules/hostcaps`);
});

for (const [scope, flags, bin, modules] of [
  ['into a project', [], 'node_modules/.bin', 'node_modules'],
  ['globally', ['--global'], 'bin', 'lib/node_modules'],
]) {
  test(`installs from a git URL, ${scope}`, async (t) => {
    const prefix = temporaryDirectory(t);
    await npm(
      ['install', ...flags, '--prefix', prefix, `git+file://${await copyOfRepository(t)}`],
      prefix,
    );
    await works(t, `${prefix}/${bin}/hostcaps`, `${prefix}/${modules}/hostcaps`);
  });
}
