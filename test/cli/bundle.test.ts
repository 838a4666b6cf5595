import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import test from 'ava';
import { createHostTree } from '../helpers/host-tree.js';
import { PROGRAM, PROJECT, temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { startHttpServer } from '../helpers/servers.js';

const librariesLoaded = (t, options) => filesLoaded(t, options, /(?<=\/lib-).*(?=\.cjs$)/gm);

async function filesLoaded(t, options, pattern) {
  const list = temporaryFile(t, '');
  const spy = temporaryFile(
    t,
    `const fs = require('node:fs'), read = fs.readFileSync;
    fs.readFileSync = (file, ...rest) => (fs.appendFileSync(${JSON.stringify(list)}, file + '\\n'), read(file, ...rest));`,
    'spy.cjs',
  );
  await runProgram(t, { ...options, env: { NODE_OPTIONS: `--require ${spy}` } });
  return (fs.readFileSync(list, 'utf8').match(pattern) ?? []).toSorted();
}

test('--print loads only what the host calls for', async (t) => {
  t.deepEqual(await librariesLoaded(t, { host: createHostTree(t), args: ['--print'] }), []);
  const host = createHostTree(t, { 'etc/containerd/config.toml': '' });
  t.deepEqual(await librariesLoaded(t, { host, config: {}, args: ['--print'] }), [
    'js-yaml',
    'smol-toml',
    'valibot',
  ]);
  t.deepEqual(
    await librariesLoaded(t, { host, config: { rules: [{ name: 'a' }] }, args: ['--print'] }),
    ['bufbuild-cel', 'bufbuild-re2', 'js-yaml', 'smol-toml', 'valibot'],
  );
  t.deepEqual(
    await librariesLoaded(t, { host, config: { nfd: { objects: true } }, args: ['--print'] }),
    ['bufbuild-re2', 'js-yaml', 'smol-toml', 'valibot'],
  );
});

test('neither --print nor the agent loads the code of the commands, of rules or of NFD', async (t) => {
  const partsFor = (...args) =>
    filesLoaded(t, { host: createHostTree(t), args }, /(?<=\/part-).*(?=\.cjs$)/gm);
  t.deepEqual(await partsFor('--print'), []);
  // With no cluster it exits, once it has loaded its code.
  t.deepEqual(await partsFor(), ['agent']);

  const { AGENT_PARTS, partsOf } = await import(path.join(PROJECT, 'scripts/parts.js'));
  const modules = (await partsOf('main.cjs', 'src/main.ts', AGENT_PARTS))
    .filter(({ file }) => !file.startsWith('part-src-'))
    .flatMap((part) => part.modules.map((module) => module.slice('src/'.length, -'.ts'.length)));
  t.true(modules.includes('agent/loop'));
  t.deepEqual(
    modules.filter((name) =>
      /^(cli\/commands\/(?!agent\/|print$)|kube\/(fleet|workloads|dependents)|schedule)/.test(name),
    ),
    [],
  );
});

test("the agent loads the client's kubeconfig code, and none of its typed APIs", async (t) => {
  const { url } = await startHttpServer(t, (_, response) => response.writeHead(404).end());
  const argsFor = (user) => {
    const config = {
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [{ name: 'a', cluster: { server: url, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'a', user }],
    };
    return ['--once', '--node-name', 'a', '--kubeconfig', temporaryFile(t, JSON.stringify(config))];
  };
  const host = createHostTree(t);
  const usual = ['js-yaml', 'kubernetes-client-node-dist-config-js', 'winston'];
  t.deepEqual(await librariesLoaded(t, { host, args: argsFor({ token: 'a' }) }), usual);

  const withOidc = (exp) => {
    const token = `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.c2ln`;
    const config = { 'id-token': token, 'refresh-token': 'r', 'idp-issuer-url': url };
    return librariesLoaded(t, {
      host,
      args: argsFor({ 'auth-provider': { name: 'oidc', config } }),
    });
  };
  t.deepEqual(await withOidc(4e9), usual);
  t.deepEqual(await withOidc(1), [...usual, 'openid-client'].toSorted());
});

test('a call to a part of a library that is left out throws, and names it', async (t) => {
  const require = createRequire(PROGRAM);
  const config = new (require('./lib-kubernetes-client-node-dist-config-js.cjs').KubeConfig)();
  config.loadFromClusterAndUser(
    { name: 'a', server: 'https://cluster.invalid', skipTLSVerify: true },
    { name: 'a' },
  );
  await t.throwsAsync(config.applySecurityAuthentication({}), {
    message: /^undici \(in @kubernetes\/client-node\) is left out/,
  });
});
