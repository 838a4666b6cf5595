// One server plays the issuer and the cluster, since a real API server would check the signature.
import fs from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import test from 'ava';
import { dump, load } from 'js-yaml';
import { oidcToken } from '../../src/kube/oidc.js';
import { createAuthority } from '../helpers/certificates.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { listen } from '../helpers/servers.js';

const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');

async function setUp(t, { metadata = {}, reply = {}, status = 200, lifetime = 3600 } = {}) {
  const authority = createAuthority(temporaryDirectory(t));
  const { pem } = authority.issue('/CN=issuer', 'IP:127.0.0.1');
  const [grants, bearers] = [[], new Set()];
  const server = https.createServer({ key: pem, cert: pem }, async (request, response) => {
    const { url, headers } = request;
    const answer = (body, code = 200) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (url === '/realm/.well-known/openid-configuration')
      return answer({ issuer, token_endpoint: `${issuer}/token`, ...metadata });
    if (url !== '/realm/token') return (bearers.add(headers.authorization), answer({ items: [] }));
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    grants.push({ ...form, ...(headers.authorization && { header: headers.authorization }) });
    const tokens = { access_token: 'a', id_token: fresh, refresh_token: `r${grants.length}` };
    return answer({ token_type: 'bearer', ...tokens, ...reply }, status);
  });
  const origin = `https://127.0.0.1:${(await listen(t, server)).port}`;
  const issuer = `${origin}/realm`;
  const idToken = (exp) =>
    `${encode({ alg: 'RS256' })}.${encode({ iss: issuer, aud: 'laptop', sub: 'me', iat: 1, exp })}.c2ln`;
  const fresh = idToken(Math.floor(Date.now() / 1000) + lifetime);

  function kubeconfigOf(fields = {}) {
    const config = {
      'idp-issuer-url': issuer,
      'idp-certificate-authority': authority.certFile,
      'client-id': 'laptop',
      'id-token': idToken(1),
      'refresh-token': 'r0',
      ...fields,
    };
    return {
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [
        { name: 'a', cluster: { server: origin, 'certificate-authority': authority.certFile } },
      ],
      users: [{ name: 'a', user: { 'auth-provider': { name: 'oidc', config } } }],
    };
  }
  function run(fields = {}, { env = {}, args = ['status'], file = '' } = {}) {
    return runProgram(t, {
      host: createHostTree(t),
      env,
      args: [
        ...args,
        '--kubeconfig',
        file || temporaryFile(t, JSON.stringify(kubeconfigOf(fields))),
      ],
    });
  }
  return { run, kubeconfigOf, grants, bearers, fresh, issuer, caFile: authority.certFile };
}

const GRANT = { grant_type: 'refresh_token', refresh_token: 'r0' };
const NO_CA = { 'idp-certificate-authority': undefined };

test('a public client refreshes once for all its requests', async (t) => {
  const { run, grants, bearers, fresh } = await setUp(t);
  const { code, stderr } = await run({}, { args: ['runtimeclass', 'audit'] });
  t.is(code, 0, stderr);
  t.deepEqual(grants, [{ ...GRANT, client_id: 'laptop' }]);
  t.deepEqual([...bearers], [`Bearer ${fresh}`]);
});

test('requests that run together share one refresh', async (t) => {
  const { grants, fresh, issuer, caFile } = await setUp(t);
  const config = {
    'idp-issuer-url': issuer,
    'idp-certificate-authority': caFile,
    'client-id': 'laptop',
    'refresh-token': 'r0',
  };
  t.deepEqual(await Promise.all([oidcToken(config), oidcToken(config)]), [fresh, fresh]);
  t.is(grants.length, 1);
});

test('a client secret goes in the form', async (t) => {
  const { run, grants } = await setUp(t);
  t.like(await run({ 'client-secret': 's' }), { code: 0, stderr: '' });
  t.deepEqual(grants, [{ ...GRANT, client_id: 'laptop', client_secret: 's' }]);
});

test('a client secret goes in a header where the issuer takes no other', async (t) => {
  const metadata = { token_endpoint_auth_methods_supported: ['client_secret_basic'] };
  const { run, grants } = await setUp(t, { metadata });
  t.like(await run({ 'client-secret': 's' }), { code: 0, stderr: '' });
  t.deepEqual(grants, [{ ...GRANT, header: `Basic ${btoa('laptop:s')}` }]);
});

test("the issuer's authority may be in the kubeconfig, or one that Node.js trusts", async (t) => {
  const { run, grants, caFile, issuer } = await setUp(t);
  const inline = { 'idp-certificate-authority-data': fs.readFileSync(caFile, 'base64') };
  t.like(await run({ ...NO_CA, ...inline }), { code: 0, stderr: '' });
  const env = { NODE_EXTRA_CA_CERTS: caFile };
  t.like(await run({ ...NO_CA, 'idp-issuer-url': `${issuer}/` }, { env }), { code: 0, stderr: '' });
  t.is(grants.length, 2);
});

test('an issuer that is not trusted gets no refresh token', async (t) => {
  const { run, grants } = await setUp(t);
  const other = { 'idp-certificate-authority': createAuthority(temporaryDirectory(t)).certFile };
  for (const fields of [NO_CA, other]) {
    const { code, stderr } = await run(fields);
    t.is(code, 1);
    t.regex(stderr, /cannot refresh the token at https:\S+ .*certificate/);
  }
  t.deepEqual(grants, []);
});

test('a token that is still valid is not refreshed', async (t) => {
  const { run, grants, bearers, fresh } = await setUp(t);
  await run({ 'id-token': fresh });
  t.deepEqual([grants, [...bearers]], [[], [`Bearer ${fresh}`]]);
});

test('each refresh uses the refresh token that the last one gave', async (t) => {
  const { run, grants } = await setUp(t, { lifetime: 9 });
  await run();
  t.deepEqual(
    grants.slice(0, 2).map((grant) => grant.refresh_token),
    ['r0', 'r1'],
  );
});

test('new tokens are saved for kubectl, and the rest of the kubeconfig stays', async (t) => {
  const { run, kubeconfigOf, grants, fresh } = await setUp(t);
  const other = { name: 'b', user: { 'auth-provider': { config: { 'refresh-token': 'r00' } } } };
  const withOther = ({ users, ...rest }) => ({ ...rest, users: [...users, other] });
  const asYaml = (value) => `# mine: r0\n${dump(value, { lineWidth: -1 })}`;
  for (const write of [JSON.stringify, asYaml]) {
    const written = write(withOther(kubeconfigOf()));
    const file = temporaryFile(t, written);
    fs.chmodSync(file, 0o600);
    t.like(await run({}, { file }), { code: 0, stderr: '' });
    const saved = fs.readFileSync(file, 'utf8');
    const tokens = { 'id-token': fresh, 'refresh-token': `r${grants.length}` };
    t.deepEqual(load(saved), withOther(kubeconfigOf(tokens)));
    t.is(saved.slice(0, 40), written.slice(0, 40));
    t.is(fs.statSync(file).mode & 0o777, 0o600);
    t.false(fs.existsSync(`${file}.lock`));
  }
});

test('a kubeconfig that kubectl has locked is left alone, with a warning', async (t) => {
  const { run, kubeconfigOf } = await setUp(t);
  const written = JSON.stringify(kubeconfigOf());
  const file = temporaryFile(t, written);
  fs.writeFileSync(`${file}.lock`, '');
  const { code, stderr } = await run({}, { file });
  t.is(code, 0);
  t.regex(stderr, /^warning: cannot save the new OIDC tokens/);
  t.is(fs.readFileSync(file, 'utf8'), written);
});

test('a refusal says why, and to log in again', async (t) => {
  const { run } = await setUp(t, { status: 400, reply: { error: 'invalid_grant' } });
  const { code, stderr } = await run();
  t.is(code, 1);
  t.regex(stderr, /would not refresh the token \(invalid_grant\): log in again/);
});

test('a reply with no ID token is an error', async (t) => {
  const { run, bearers } = await setUp(t, { reply: { id_token: undefined } });
  t.regex((await run()).stderr, /its reply has no ID token/);
  t.is(bearers.size, 0);
});
