// Only a Linux host can be probed. Commands that read a file or a cluster work anywhere.
import path from 'node:path';
import { clusterTests } from '../helpers/cluster-tests.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';

const { test, setUp } = clusterTests();

const SNAPSHOT = path.join(PROJECT, 'test/fixtures/snapshot-v1.json');

function faking(t, platform) {
  const source = `Object.defineProperty(process, 'platform', { value: '${platform}' });`;
  return { NODE_OPTIONS: `--require "${temporaryFile(t, source, 'platform.cjs')}"` };
}

for (const platform of ['darwin', 'win32']) {
  test(`on ${platform}, commands that probe refuse before they ask the cluster anything`, async (t) => {
    const { cluster, node, host, kubeconfig } = await setUp(t);
    const env = { ...faking(t, platform), NODE_NAME: node.name, KUBECONFIG: kubeconfig };
    for (const args of [
      [],
      ['--once'],
      ['--dry-run'],
      ['--print'],
      ['--print', '--inventory'],
      ['doctor'],
      ['explain', 'hostcaps.dev/os.id'],
      ['export', 'kubelet', '--this-host'],
    ]) {
      const { code, stdout, stderr } = await runProgram(t, { host, env, args });
      t.deepEqual([code, stdout], [2, ''], args.join(' '));
      t.regex(stderr, new RegExp(`must be a Linux node, and this is ${platform}\\.`));
    }
    t.deepEqual(
      cluster.audit().filter(({ user }) => user.username === `system:node:${node.name}`),
      [],
    );
  });

  test(`on ${platform}, commands that read a file or a cluster work`, async (t) => {
    const { cluster, node, host, once } = await setUp(t);
    await once();
    const env = faking(t, platform);
    const onNode = ['--kubeconfig', cluster.adminKubeconfig, '--node-name', node.name];
    const config = temporaryFile(t, 'rules: [{name: a, labelsFrom: \'{"distro": os.id}\'}]');
    for (const [args, expected] of [
      [['validate', config], /a sound config/],
      [['--print', '--from', SNAPSHOT, '--config', config], /^distro +talos/m],
      [['explain', 'hostcaps.dev/os.id', '--from', SNAPSHOT], /value: +talos/],
      [['export', 'kubelet', SNAPSHOT], /^--node-labels=/],
      [['status', ...onNode], /ubuntu 24\.04/],
      [['explain', 'hostcaps.dev/os.id', ...onNode], /value: +ubuntu/],
      [['prune', '--dry-run', ...onNode], /- hostcaps\.dev\/os\.id=ubuntu/],
    ]) {
      const { code, stdout, stderr } = await runProgram(t, { host, env, args });
      t.is(code, 0, stderr);
      t.regex(stdout, expected);
    }
  });
}
