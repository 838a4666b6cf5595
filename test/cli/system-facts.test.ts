// Facts that are read for the rules that name them, on a host and in a replay.
import fs from 'node:fs';
import test from 'ava';
import { createHostTree } from '../helpers/host-tree.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const FILES = {
  'proc/cmdline': 'isolcpus=2-3 hugepagesz=1G nosmt kvm_intel.nested=0 kvm-intel.nested=1\n',
  'proc/sys/net/ipv4/ip_forward': '1\n',
  'opt/vendor/tool': 'x',
  'sys/fs/cgroup/system.slice/iscsid.service/cgroup.events': 'populated 1\n',
  'etc/kubernetes/node-feature-discovery/features.d/vendor': 'firmware=1.2\n',
};
const CONDITIONS = {
  release: 'os.release["VERSION_ID"] == "24.04"',
  word: 'kernel.cmdline["nosmt"] == "" && "hugepagesz" in kernel.cmdline',
  service: '"iscsid" in services.running',
  value: 'kernel.cmdline["isolcpus"] == "2-3"',
  'other-spelling': '"kvm_intel.nested" in kernel.cmdline',
  'last-spelling': 'kernel.cmdline["kvm_intel.nested"] == "1"',
  sysctl: 'sysctl["net.ipv4.ip_forward"] == "1"',
  'no-sysctl': 'sysctl[?"vm.none"].orValue("x") == "x"',
  path: 'pathExists("/opt/vendor/tool")',
  'no-path': '!pathExists("/opt/none")',
  nfd: 'nfdFeatures.values["firmware"] == "1.2"',
  name: 'node.name == "gpu-1"',
};
const config = {
  rules: Object.entries(CONDITIONS).map(([name, when]) => ({
    name,
    when,
    labels: { [name]: 'true' },
  })),
};
const NAMES = Object.keys(CONDITIONS);
const NAMED_NODE = ['--node-name', 'gpu-1'];

/** The rules that match. It checks that all the others cannot tell. */
function matching(t, { labels, sources }) {
  for (const name of NAMES)
    t.is(sources[`rule:${name}`].state, labels[name] ? 'ok' : 'unavailable', name);
  return NAMES.filter((name) => labels[name]);
}

test('a replay knows what was captured, and nothing else', async (t) => {
  const host = createHostTree(t, FILES);
  const replay = async (file, ...args) =>
    matching(
      t,
      await printJson(t, { host: createHostTree(t), config, args: ['--from', file, ...args] }),
    );
  const saved = (snapshot) => temporaryFile(t, JSON.stringify(snapshot));

  const captured = await printJson(t, { host, config, args: NAMED_NODE });
  t.deepEqual(matching(t, captured), NAMES);
  t.deepEqual(await replay(saved(captured), ...NAMED_NODE), NAMES);
  t.deepEqual(await replay(saved(captured)), NAMES.slice(0, -1));
  t.deepEqual(await replay(saved(await printJson(t, { host }))), [
    'release',
    'word',
    'service',
    'other-spelling',
  ]);
  const old = JSON.parse(fs.readFileSync(`${PROJECT}/test/fixtures/release-0.1.0/snapshot.json`));
  old.facts['nfd-features'].values.firmware = '1.2';
  t.deepEqual(await replay(saved(old)), ['nfd']);
});

test("reading NFD's feature files publishes their labels only in NFD mode", async (t) => {
  const labelWith = async (nfd) => {
    const { labels } = await printJson(t, {
      host: createHostTree(t, FILES),
      config: { ...config, nfd },
    });
    return [labels.nfd, labels['feature.node.kubernetes.io/firmware']];
  };
  t.deepEqual(await labelWith({ labels: false }), ['true', undefined]);
  t.deepEqual(await labelWith({ labels: true }), ['true', '1.2']);
});

test('a parameter that a command line of bare words lacks is no match', async (t) => {
  const host = createHostTree(t, { ...FILES, 'proc/cmdline': 'quiet\n' });
  const { labels, sources } = await printJson(t, { host, config });
  t.deepEqual([labels['other-spelling'], sources['rule:other-spelling'].state], [undefined, 'ok']);
});

test('explain shows each of these facts as the rule wrote it', async (t) => {
  const host = createHostTree(t, FILES);
  for (const [key, line] of Object.entries({
    value: 'kernel.cmdline["isolcpus"] = "2-3"',
    sysctl: 'sysctl["net.ipv4.ip_forward"] = "1"',
    'no-sysctl': 'sysctl["vm.none"] is absent',
    'no-path': 'pathExists("/opt/none") = false',
    nfd: 'nfdFeatures.values["firmware"] = "1.2"',
  })) {
    const { stdout } = await runProgram(t, { host, config, args: ['explain', key] });
    t.true(stdout.includes(line), stdout);
  }
});
