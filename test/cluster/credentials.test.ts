import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { CLUSTER, clusterTests, logs } from '../helpers/cluster-tests.js';
import { createHostTree } from '../helpers/host-tree.js';
import {
  AGENT_RULES,
  createServiceAccount,
  kubeletCertificate,
  kubeletKubeconfig,
  serviceAccountKubeconfig,
} from '../helpers/identities.js';
import { afterScript, NAMESPACES } from '../helpers/namespaces.js';
import { temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { runProgram, startProgram } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';
import { listen } from '../helpers/servers.js';
import { TestNode } from '../helpers/test-node.js';

const { test, setUp } = clusterTests();

const ARCH = 'hostcaps.dev/arch';

async function repairsAs(t, node, username) {
  await node.label({ [ARCH]: null });
  await node.hasLabel(ARCH, 'amd64');
  t.is(node.requests().findLast(({ verb }) => verb === 'patch').user.username, username);
}

test("takes the name from a kubelet's certificate, not from the host name", async (t) => {
  const { cluster, node, host, kubeconfig } = await setUp(t);
  const namesake = new TestNode(cluster, os.hostname().toLowerCase());
  await namesake.create();
  const { code } = await runProgram(t, { host, args: ['--once'], env: { KUBECONFIG: kubeconfig } });
  t.is(code, 0);
  t.is((await node.labels())[ARCH], 'amd64');
  t.deepEqual(await namesake.labels(), {});
});

test("takes the name from a pod's token, and never guesses one", async (t) => {
  const { cluster, node, host } = await setUp(t);
  const account = await createServiceAccount(cluster, node.name);
  const run = (token) =>
    runProgram(t, {
      host,
      args: ['--once', '--kubeconfig', cluster.kubeconfig(node.name, { token })],
    });

  const unbound = await run(await account.token());
  t.is(unbound.code, 2);
  t.regex(unbound.stderr, /pass --node-name or set NODE_NAME/);

  const spec = {
    nodeName: node.name,
    serviceAccountName: node.name,
    containers: [{ name: 'a', image: 'a' }],
  };
  await cluster.api.post('/api/v1/namespaces/default/pods', {
    metadata: { name: node.name },
    spec,
  });
  await run(
    await account.token({ boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: node.name } }),
  );
  t.is((await node.labels())[ARCH], 'amd64');
});

test('the flag beats HOSTCAPS_NODE_NAME, which beats NODE_NAME', async (t) => {
  const { host, kubeconfig } = await setUp(t, { identity: serviceAccountKubeconfig });
  const nameUsed = async (env, ...args) =>
    /the Node (\S+)/.exec(
      (await runProgram(t, { host, env, args: ['--once', '--kubeconfig', kubeconfig, ...args] }))
        .stderr,
    )[1];
  t.is(await nameUsed({ NODE_NAME: 'c', HOSTCAPS_NODE_NAME: 'b' }, '--node-name', 'a'), 'a');
  t.is(await nameUsed({ NODE_NAME: 'c', HOSTCAPS_NODE_NAME: 'b' }), 'b');
  t.is(await nameUsed({ NODE_NAME: 'c', HOSTCAPS_NODE_NAME: '' }), 'c');
});

test('follows a rotated client certificate', async (t) => {
  const file = temporaryFile(t, '');
  const identity = (cluster, name) => {
    fs.writeFileSync(file, kubeletCertificate(cluster, name).pem);
    return cluster.kubeconfig(name, { 'client-certificate': file, 'client-key': file });
  };
  const { cluster, node, start } = await setUp(t, { identity });
  await start();
  // Another user, so that the audit log shows which certificate was presented.
  await createServiceAccount(cluster, node.name);
  const username = `system:serviceaccount:default:${node.name}`;
  fs.writeFileSync(file, cluster.authority.issue(`/CN=${username}`).pem);
  await repairsAs(t, node, username);
});

test("follows a kubeconfig's tokenFile, and waits for a kubeconfig that is not there yet", async (t) => {
  const { cluster, node, launch, run } = await setUp(t);
  const directory = temporaryDirectory(t);
  const useToken = async (name) =>
    fs.writeFileSync(
      path.join(directory, 'token'),
      `${await (await createServiceAccount(cluster, name)).token()}\n`,
    );
  const args = ['--kubeconfig', path.join(directory, 'config')];
  t.is((await run({ args: [...args, '--once'] })).code, 2);
  await logs(await launch({ args }), 'does not exist');

  await useToken('first');
  fs.renameSync(cluster.kubeconfig(node.name, { tokenFile: 'token' }), args[1]);
  await node.hasLabel(ARCH, 'amd64');
  await useToken('second');
  await repairsAs(t, node, 'system:serviceaccount:default:second');
});

test('runs an exec plugin again when its token is refused', async (t) => {
  const { cluster, node, once } = await setUp(t);
  const token = await (await createServiceAccount(cluster, node.name)).token();
  const plugin = temporaryFile(
    t,
    `const fs = require('node:fs');
    const status = { token: fs.existsSync(__filename + '.ran') ? '${token}' : 'revoked' };
    fs.writeFileSync(__filename + '.ran', '');
    console.log(JSON.stringify({ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status }));`,
    'plugin.cjs',
  );
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: process.execPath,
    args: [plugin],
  };
  const { stderr } = await once({
    args: ['--kubeconfig', cluster.kubeconfig(node.name, { exec })],
  });
  t.is((await node.labels())[ARCH], 'amd64');
  t.false(stderr.includes(token));
});

test('merges a KUBECONFIG list, where the first file wins', async (t) => {
  const { cluster, node, kubeconfig, once } = await setUp(t);
  const files = ['/nonexistent', kubeconfig, cluster.kubeconfig('loser', { token: 'wrong' })];
  await once({ args: ['--kubeconfig', files.join(':')] });
  t.is((await node.labels())[ARCH], 'amd64');
});

test('a missing right is an error, not a list of refused keys', async (t) => {
  const identity = (cluster, name) =>
    serviceAccountKubeconfig(cluster, name, AGENT_RULES.slice(0, 1));
  const { run } = await setUp(t, { identity });
  const { code, stderr } = await run({ args: ['--once'] });
  t.is(code, 1);
  t.regex(stderr, /403.*cannot patch resource "nodes\/status"/);
});

testIf(NAMESPACES, CLUSTER).serial(
  "uses a pod's ServiceAccount, and follows its token",
  async (t) => {
    const { cluster, node, host } = await setUp(t);
    const run = createHostTree(
      t,
      {},
      {
        'secrets/kubernetes.io/serviceaccount/ca.crt': fs.readFileSync(cluster.authority.certFile),
      },
    );
    const useToken = async (name) =>
      run.write({
        'secrets/kubernetes.io/serviceaccount/token': await (
          await createServiceAccount(cluster, name)
        ).token(),
      });
    await useToken('pod-first');
    await startProgram(t, {
      host,
      wrapper: afterScript('-Urm', 'mount --bind "$1" /var/run', run.root),
      env: {
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: String(cluster.port),
        NODE_NAME: node.name,
      },
    });
    await node.hasLabel(ARCH, 'amd64');
    await useToken('pod-second');
    await repairsAs(t, node, 'system:serviceaccount:default:pod-second');
  },
);

// Each of these loads a library that the bundle defers.

const PROXIES = {
  http: (tunnel) =>
    http.createServer().on('connect', (_, socket) => tunnel(socket, 'HTTP/1.1 200 OK\r\n\r\n')),
  socks5: (tunnel) =>
    net.createServer((socket) =>
      socket.once('data', () => {
        socket.write(Buffer.from([5, 0]));
        socket.once('data', () => tunnel(socket, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0])));
      }),
    ),
};

for (const [scheme, createProxy] of Object.entries(PROXIES)) {
  test(`goes through a kubeconfig's ${scheme} proxy`, async (t) => {
    const { cluster, node, once } = await setUp(t);
    let tunnels = 0;
    const proxy = createProxy((socket, greeting) => {
      tunnels++;
      socket.write(greeting);
      const upstream = net.connect(cluster.port, '127.0.0.1').on('error', () => {});
      socket
        .on('error', () => {})
        .pipe(upstream)
        .pipe(socket);
    });
    const { port } = await listen(t, proxy);
    await once({
      args: [
        '--kubeconfig',
        kubeletKubeconfig(cluster, node.name, { 'proxy-url': `${scheme}://127.0.0.1:${port}` }),
      ],
    });
    t.is((await node.labels())[ARCH], 'amd64');
    t.true(tunnels > 0);
  });
}

test('refreshes a token through a gcp auth provider', async (t) => {
  const { cluster, node, once } = await setUp(t);
  const token = await (await createServiceAccount(cluster, node.name)).token();
  const reply = temporaryFile(t, JSON.stringify({ token, expiry: '2999-01-01T00:00:00Z' }));
  const config = {
    'cmd-path': 'cat',
    'cmd-args': reply,
    'token-key': '{.token}',
    'expiry-key': '{.expiry}',
  };
  await once({
    args: [
      '--kubeconfig',
      cluster.kubeconfig(node.name, { 'auth-provider': { name: 'gcp', config } }),
    ],
  });
  t.is((await node.labels())[ARCH], 'amd64');
});
