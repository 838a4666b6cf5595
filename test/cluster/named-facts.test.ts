import fs from 'node:fs';
import { clusterTests, QUICK } from '../helpers/cluster-tests.js';
import { temporaryFile } from '../helpers/paths.js';

const { test, setUp } = clusterTests();
const [FORWARDS, TOOL, ISOLATED] = ['forwards', 'tool', 'isolated'].map((name) => `a.com/${name}`);

test('the agent reads what a new config names, follows it, and holds what it cannot see', async (t) => {
  const file = temporaryFile(t, JSON.stringify(QUICK));
  const { node, host, start } = await setUp(t, {
    files: {
      'proc/cmdline': 'isolcpus=2-3\n',
      'proc/sys/net/ipv4/ip_forward': '1\n',
      'opt/vendor/tool': 'x',
    },
  });
  await start({ args: ['--config', file] });
  await node.hasLabel('hostcaps.dev/kernel.major', '6');

  const rules = [
    { name: 'sysctl', labelsFrom: `{"${FORWARDS}": sysctl["net.ipv4.ip_forward"]}` },
    { name: 'cmdline', labelsFrom: `{"${ISOLATED}": kernel.cmdline["isolcpus"]}` },
    { name: 'path', when: 'pathExists("/opt/vendor/tool")', labelsFrom: `{"${TOOL}": node.name}` },
  ];
  fs.writeFileSync(`${file}~`, JSON.stringify({ ...QUICK, rules }));
  fs.renameSync(`${file}~`, file);
  await node.hasLabel(FORWARDS, '1');
  await node.hasLabel(ISOLATED, '2-3');
  await node.hasLabel(TOOL, node.name);

  // In one step, as a mount goes.
  fs.renameSync(`${host.root}/opt`, `${host.root}/away`);
  host.write({ 'proc/sys/net/ipv4/ip_forward': '0\n' });
  await node.hasLabel(FORWARDS, '0');
  await node.hasSourceState('rule:path', 'unavailable');
  t.is((await node.labels())[TOOL], node.name);

  host.write({ 'opt/other': 'x' });
  await node.hasLabel(TOOL, undefined);
});
