// Kernel parameters' values, USB serials and asset tags reach no output unless a rule names them.
import { clusterTests } from '../helpers/cluster-tests.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const files = {
  'proc/cmdline': 'isolcpus=2-3 token="SECRET1 SECRET2" -- SECRET3\n',
  'sys/bus/usb/devices/1-2/idVendor': '1a6e\n',
  'sys/bus/usb/devices/1-2/idProduct': '089a\n',
  'sys/bus/usb/devices/1-2/serial': 'SECRET4\n',
  'sys/class/dmi/id/chassis_asset_tag': 'SECRET5\n',
  'sys/class/dmi/id/board_asset_tag': 'SECRET6\n',
};
/** Each comes as near to a private fact as it can without naming it. */
const NEAR = {
  named: 'kernel.cmdline["isolcpus"] == "2-3" && "token" in kernel.cmdline',
  loop: 'kernel.cmdline.exists(k, v, size(v) == 15)',
  error: 'kernel.cmdline.transformList(k, v, k.startsWith("t"), int(v)).size() > 0',
  key: 'kernel.cmdline.all(k, v, !k.startsWith("t") || node.labels[v] == os.release[v])',
  whole: 'int("%s".format([[kernel.cmdline]])) > 0',
  device: 'int("%s".format([usb.devices])) > 0',
  source: 'system.all(k, v, int(v) > 0)',
};
const configOf = (conditions) => ({
  rules: Object.entries(conditions).map(([name, when]) => ({
    name,
    when,
    labels: { [`example.com/${name}`]: 'true' },
  })),
});

test('no output holds a private fact that no rule names', async (t) => {
  const { node, run, startSettled } = await setUp(t, { files, config: configOf(NEAR) });
  const agent = await startSettled();
  await node.hasLabel('example.com/named', 'true');
  await node.hasLabel('example.com/loop', 'true');
  await eventually(async () => JSON.stringify(await node.events()).includes('rule:error'));

  const outputs = { Node: await node.get(), Events: await node.events() };
  for (const args of [
    ...['json', 'yaml', 'table'].map((format) => ['--print', '-o', format]),
    ['--dry-run'],
    ['doctor'],
    ...Object.keys(NEAR).map((name) => ['explain', `example.com/${name}`]),
    ...['kernel.version', 'system.vendor'].map((key) => ['explain', key]),
  ]) {
    const { stdout, stderr } = await run({ args });
    t.not(stdout, '', stderr);
    outputs[args.join(' ')] = stdout + stderr;
  }
  outputs.log = agent.stderr;
  for (const [name, output] of Object.entries(outputs))
    t.notRegex(JSON.stringify(output), /SECRET/, name);
});

test('a rule that names a private fact reads it, and only that one is captured', async (t) => {
  const { run } = await setUp(t, { files });
  for (const [when, shown] of [
    ['size(kernel.cmdline["token"]) > 0', ['SECRET1', 'SECRET2']],
    ['usb.devices.exists(d, d.serial != "")', ['SECRET4']],
    ['system.assetTag != ""', ['SECRET5']],
  ]) {
    const { stdout } = await run({
      config: configOf({ r: when }),
      args: ['--print', '-o', 'json'],
    });
    t.deepEqual(
      [JSON.parse(stdout).labels['example.com/r'], stdout.match(/SECRET\d/g)],
      ['true', shown],
    );
  }
});
