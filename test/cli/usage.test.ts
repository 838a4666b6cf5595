import test from 'ava';
import { createHostTree } from '../helpers/host-tree.js';
import { FIRMWARE, startAws } from '../helpers/metadata-servers.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

for (const [args, message] of [
  [[], /no cluster is configured.*hostcaps --print/],
  [['--once'], /no cluster is configured/],
  [['--prnt'], /Did you mean --print/],
  [['stray'], /too many arguments|unknown command/],
  [['--print', '--once'], /cannot be used with/],
  [['prune', '--kubeconfig', '/nonexistent'], /say which Nodes/],
  [['prune', '-l', ''], /-l is empty/],
  [['status', '-o', 'labels'], /needs --print/],
  [['status', '-o', 'csv'], /status has no -o csv; use one of table, wide, json, yaml, name/],
  [['--print', '-o', 'name'], /--print has no -o name/],
  [['status', '--from', 'a.json'], /--from cannot be used with status/],
  [['status', 'Web_1'], /"Web_1" names no Node/],
  [['prune', 'web-1', '--all-nodes'], /--all-nodes cannot be used with a Node's name/],
  [['explain', 'key', 'web-1', '--node-name', 'web-2'], /takes one Node/],
  [['help', 'nfd', 'dif'], /did you mean diff/],
  [['completion', 'csh'], /bash, zsh, fish/],
  [['stauts'], /Did you mean status/],
  [['export', 'nomad'], /kubelet, karpenter/],
  [['-o', 'json'], /--output needs --print/],
  [['--print', '-o', 'xml'], /table, json, yaml, labels/],
  [['--print', '--cloud', 'awss'], /auto, none, aws/],
  [['--print', '--host-root', '/nonexistent'], /not a directory/],
  [['--print', '--metadata-url', 'http://127.0.0.1:1/latest'], /plain HTTP origin/],
  [['--print', '--cri-socket', 'tcp://127.0.0.1:1'], /Unix socket/],
  [['--print', '--config', '/nonexistent'], /no such file/],
  [['--listen', '9753'], /HOST:PORT/],
  [['--node-name', 'a,metadata.name=b'], /only lower-case/],
]) {
  test(`exits 2: hostcaps ${args.join(' ')}`, async (t) => {
    const { code, stdout, stderr } = await runProgram(t, { host: createHostTree(t), args });
    t.deepEqual([code, stdout], [2, '']);
    t.regex(stderr, message);
  });
}

test('a broken kubeconfig is named and not quoted', async (t) => {
  const kubeconfig = temporaryFile(t, 'users:\n- user: {token: secret\n');
  const { code, stderr } = await runProgram(t, {
    host: createHostTree(t),
    args: ['--kubeconfig', kubeconfig],
  });
  t.is(code, 2);
  t.true(stderr.includes(kubeconfig));
  t.notRegex(stderr, /secret/);
});

test('a flag beats its variable, which beats the config file', async (t) => {
  const options = {
    host: createHostTree(t, FIRMWARE.aws),
    metadata: await startAws(t),
    config: { probes: { disable: ['cloud'] } },
  };
  const stateWith = async (env, args = []) =>
    (await printJson(t, { ...options, env, args })).sources.cloud.state;
  t.is(await stateWith({ HOSTCAPS_CLOUD: '' }), 'disabled');
  t.is(await stateWith({ HOSTCAPS_CLOUD: ' AWS ' }), 'ok');
  t.is(await stateWith({ HOSTCAPS_CLOUD: 'aws' }, ['--cloud', 'none']), 'disabled');
});

test('--help and --version go to stdout', async (t) => {
  const run = (flag) => runProgram(t, { host: createHostTree(t), args: [flag] });
  t.regex((await run('--help')).stdout, /HOSTCAPS_HOST_ROOT[^]*Examples:/);
  t.regex((await run('--version')).stdout, /^\d+\.\d+\.\d+\n$/);
});

test('version and help COMMAND say what the flags say', async (t) => {
  const run = (...args) => runProgram(t, { host: createHostTree(t), args });
  const { stdout } = await run('--version');
  t.like(await run('version'), { code: 0, stdout });
  t.deepEqual(JSON.parse((await run('version', '-o=json')).stdout), { version: stdout.trim() });
  for (const words of [[], ['status'], ['runtimeclass', 'audit']])
    t.like(await run('help', ...words), {
      code: 0,
      stdout: (await run(...words, '--help')).stdout,
    });
  t.regex(
    (await run('help')).stdout,
    /read the cluster:\n[^]*  status [^]*read this host:\n[^]*  doctor /,
  );
});
