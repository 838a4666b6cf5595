// What people who know kubectl type without thinking.
import { clusterTests } from '../helpers/cluster-tests.js';
import { runProgram } from '../helpers/program.js';

const { test, setUp } = clusterTests();

async function fleetOf(t, count, pool) {
  const members = [];
  for (let n = 0; n < count; n++) members.push(await setUp(t, { labels: { pool } }));
  await Promise.all(members.map(({ once }) => once()));
  return {
    ...members[0],
    names: members.map(({ node }) => node.name),
    nodes: members.map(({ node }) => node),
  };
}

test('formats and names work as in kubectl', async (t) => {
  const { operate, names } = await fleetOf(t, 5, 'a');
  const stdoutOf = async (...args) => (await operate('status', ...args)).stdout;
  t.regex(await stdoutOf('-l', 'pool=a'), / \+2\n/);
  t.true((await stdoutOf('-l=pool=a', '-o', 'wide')).includes(names.join()));
  t.regex(await stdoutOf('-l', 'pool=a', '--no-headers'), /^5 [^\n]+\n$/);
  t.is(
    await stdoutOf(`node/${names[1]}`, names[0], '-oname'),
    `node/${names[0]}\nnode/${names[1]}\n`,
  );
  t.like(JSON.parse(await stdoutOf(names[2], '-o=json')).nodes, [{ name: names[2] }]);
  t.regex(
    (await operate('explain', 'hostcaps.dev/arch', names[3])).stdout,
    new RegExp(`on Node ${names[3]}\n`),
  );
});

test('a selection that matches no Node is an error, and changes no other Node', async (t) => {
  const { operate, node } = await fleetOf(t, 1, 'b');
  for (const command of [
    'status --problems',
    'prune',
    'nfd diff',
    'runtimeclass audit',
    'export kubelet',
  ]) {
    const { code, stdout, stderr } = await operate(...command.split(' '), '-l', 'pool=typo');
    t.deepEqual([code, stdout], [1, ''], command);
    t.regex(stderr, /no Node that matches pool=typo/);
  }
  t.like(await operate('prune', node.name, 'z-typo'), {
    code: 1,
    stderr: 'error: there is no Node z-typo\n',
  });
  t.truthy(await node.status());
  await node.label({ pool: 'c' });
  t.like(await operate('prune', '-l', 'pool=c,hostcaps.dev/arch', '-o', 'name'), {
    code: 0,
    stdout: `node/${node.name}\n`,
  });
});

test('export reads the cluster unless it is told to read this host', async (t) => {
  const { operate, node, host, once } = await setUp(t);
  await once();
  host.write({ 'etc/os-release': 'ID=laptop\n' });
  const keys = ['export', 'kubelet', '--keys', 'hostcaps.dev/os.id'];
  const published = `--node-labels=hostcaps.dev/os.id=${(await node.labels())['hostcaps.dev/os.id']}\n`;
  t.is((await operate(...keys)).stdout, published);
  t.is((await operate(...keys, node.name)).stdout, published);
  t.is((await operate(...keys, '--this-host')).stdout, '--node-labels=hostcaps.dev/os.id=laptop\n');

  const bare = await runProgram(t, { host: 'this machine', args: keys });
  t.is(bare.code, 2);
  t.regex(bare.stderr, /pass --this-host/);
  t.regex(
    (await operate('explain', 'hostcaps.dev/os.id')).stderr,
    /about the machine that hostcaps runs on/,
  );
});
