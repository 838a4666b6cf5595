import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { clusterTests } from '../helpers/cluster-tests.js';
import { containerdConfig } from '../helpers/host-tree.js';
import {
  AGENT_RULES,
  createServiceAccount,
  mayPatchNodes,
  serviceAccountKubeconfig,
} from '../helpers/identities.js';
import { FIRMWARE } from '../helpers/metadata-servers.js';
import { admitOnly } from '../helpers/policy.js';
import { runProgram } from '../helpers/program.js';
import { listen } from '../helpers/servers.js';

const { test, setUp } = clusterTests();

const files = { 'etc/containerd/config.toml': containerdConfig('runc') };

/** The exit code, then each check that is not ok. All of those must have a remedy. */
async function examine(t, { run }, ...args) {
  const { code, stdout } = await run({ args: ['doctor', '-o', 'json', ...args] });
  const findings = JSON.parse(stdout).checks.filter(({ result }) => result !== 'ok');
  t.true(findings.every(({ detail, remedy }) => detail && remedy));
  return [code, ...findings.map(({ name, result }) => `${result} ${name}`)];
}

test('finds nothing on a sound node, and changes nothing', async (t) => {
  const context = await setUp(t, { files });
  const version = await context.node.version();
  t.deepEqual(await examine(t, context), [0]);
  t.deepEqual([await context.node.version(), await context.node.events()], [version, []]);
});

test('warns, and exits 0, where the agent can still work', async (t) => {
  const context = await setUp(t, {
    identity: serviceAccountKubeconfig,
    files: FIRMWARE.aws,
    labels: { 'kubernetes.io/arch': 'arm' },
  });
  t.deepEqual(await examine(t, context), [
    0,
    'warn metadata',
    'warn runtime source',
    'warn admission policy',
    'warn competing writers',
  ]);
});

test('warns of a taint that this identity cannot add', async (t) => {
  const taints = [{ key: 'example.com/gpu', effect: 'NoSchedule' }];
  const config = { rules: [{ name: 'gpu', when: 'true', taints }] };
  t.deepEqual(await examine(t, await setUp(t, { files, config })), [0, 'warn taints']);
  const allowed = await setUp(t, { files, config, identity: mayPatchNodes });
  t.deepEqual(await examine(t, allowed), [0, 'warn admission policy']);
  t.is(allowed.node.writes(), 0);
});

test('fails for what stops the agent', async (t) => {
  t.deepEqual(await examine(t, await setUp(t, { files, registered: false })), [
    1,
    'fail node identity',
  ]);
  t.deepEqual(await examine(t, await setUp(t, { files }), '--node-name', 'another'), [
    1,
    'fail rights',
  ]);
  t.deepEqual(
    await examine(
      t,
      await setUp(t, {
        files,
        identity: (cluster, name) =>
          serviceAccountKubeconfig(cluster, name, AGENT_RULES.slice(0, 1)),
      }),
    ),
    [1, 'fail rights'],
  );
  t.deepEqual(
    await examine(
      t,
      await setUp(t, {
        files,
        identity: (cluster, name) => cluster.kubeconfig(name, { token: 'wrong' }),
      }),
    ),
    [1, 'fail API access'],
  );
  t.deepEqual((await examine(t, await setUp(t, { files: { ...files, sys: null } }))).slice(0, 2), [
    1,
    'fail host mounts',
  ]);

  const barred = await setUp(t, { files });
  await admitOnly(barred.node, 'false', {});
  t.deepEqual(await examine(t, barred), [1, 'fail admission policy']);
});

test("a laptop's kubeconfig works: a context, and a plugin that talks to the user", async (t) => {
  const { cluster, node, host } = await setUp(t);
  const token = await (await createServiceAccount(cluster, node.name)).token();
  const kubeconfig = cluster.kubeconfig(node.name, {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './login' },
  });
  fs.writeFileSync(
    path.join(path.dirname(kubeconfig), 'login'),
    `#!/bin/sh\necho 'Open your browser' >&2\necho '{"status":{"token":"${token}"}}'`,
    { mode: 0o755 },
  );
  fs.writeFileSync(
    kubeconfig,
    JSON.stringify({
      ...JSON.parse(fs.readFileSync(kubeconfig, 'utf8')),
      'current-context': 'elsewhere',
    }),
  );
  const status = (context) =>
    runProgram(t, { host, args: ['status', '--kubeconfig', kubeconfig, '--context', context] });
  t.like(await status('test'), { code: 0, stderr: 'Open your browser\n' });
  t.regex((await status('tset')).stderr, /has no context "tset"/);
});

test('an expired OIDC token is refreshed', async (t) => {
  const { cluster, node, host } = await setUp(t);
  const { pem } = cluster.authority.issue('/CN=issuer', 'IP:127.0.0.1');
  let issuer;
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  const idToken = (exp) =>
    `${encode({ alg: 'RS256' })}.${encode({ iss: issuer, aud: 'laptop', sub: 'me', iat: 1, exp })}.c2ln`;
  const seen = [];
  // One server plays the issuer and the cluster, since a real API server would check the signature.
  const server = https.createServer({ key: pem, cert: pem }, ({ url, headers }, response) => {
    seen.push(headers.authorization);
    const replies = {
      '/.well-known/openid-configuration': { issuer, token_endpoint: `${issuer}/token` },
      '/token': {
        token_type: 'bearer',
        access_token: 'a',
        expires_in: 3600,
        id_token: idToken(4e9),
      },
    };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify(replies[url] ?? { items: [{ metadata: { name: node.name } }] }));
  });
  issuer = `https://127.0.0.1:${(await listen(t, server)).port}`;
  const config = {
    'idp-issuer-url': issuer,
    'client-id': 'laptop',
    'id-token': idToken(1),
    'refresh-token': 'r',
    'idp-certificate-authority': cluster.authority.certFile,
  };
  const kubeconfig = cluster.kubeconfig(
    node.name,
    { 'auth-provider': { name: 'oidc', config } },
    { server: issuer },
  );
  const { stderr } = await runProgram(t, {
    host,
    args: ['status', '--kubeconfig', kubeconfig],
  });
  t.deepEqual([stderr, seen.at(-1)], ['', `Bearer ${idToken(4e9)}`]);
});
