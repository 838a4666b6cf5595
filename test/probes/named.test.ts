// The sysctls and paths that rules name.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { mountOrigin } from '../../src/host/mount-origin.js';
import { Demand } from '../../src/probes/demand.js';
import { paths } from '../../src/probes/paths.js';
import { sysctl, sysctlFile } from '../../src/probes/sysctl.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { afterScript, NAMESPACES } from '../helpers/namespaces.js';
import { temporaryFile } from '../helpers/paths.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';
import { holds } from '../helpers/properties.js';
import { testIf } from '../helpers/requires.js';

const naming = (fact, names) => ({ demand: new Demand(names.map((name) => `${fact}.${name}`)) });

test('a sysctl has its text, is missing or is unknown, each by itself', async (t) => {
  const tree = createHostTree(t, {
    'proc/sys/net/ipv4/ip_forward': '1\n',
    'proc/sys/net/ipv4/tcp_rmem': '4096\t131072\n',
    'proc/sys/net/ipv4/conf/eth0.100/rp_filter': '2\n',
    'proc/sys/vm/binary': '\0\0',
    'proc/sys/vm/out': link('/etc/os-release'),
    'proc/sys/vm/unnamed': '1\n',
  });
  const values = {
    'net.ipv4.ip_forward': '1',
    'net.ipv4.tcp_rmem': '4096\t131072',
    'net.ipv4.conf.eth0.100.rp_filter': '2',
    'net.ipv4.conf.eth0/100.rp_filter': '2',
    'net/ipv4/conf/eth0.100/rp_filter': '2',
    'vm.binary': null,
    'vm.out': null,
  };
  const missing = ['net.bridge.bridge-nf-call-iptables', 'net.ipv4', 'net.ipv4.ip_forward.x'];
  const { facts } = await read(
    sysctl,
    tree,
    naming('values', [...Object.keys(values), ...missing]),
  );
  t.deepEqual(facts, { values, missing });
  t.deepEqual((await read(sysctl, tree)).facts, { values: {}, missing: [] });
  tree.write({ proc: null });
  t.is((await read(sysctl, tree, naming('values', missing))).state, 'failed');
});

test('no name leads out of /proc/sys', (t) => {
  const part = fc.constantFrom('.', '/', '..', '//', 'net', 'ipv4', 'conf', 'a', ' ', '\0');
  holds(
    t,
    [fc.array(part, { maxLength: 12 })],
    (parts) => {
      let file;
      try {
        file = sysctlFile(parts.join(''));
      } catch (error) {
        return assert.match(error.message, /is not the name of a sysctl/);
      }
      assert.equal(path.resolve('/proc/sys', file), `/proc/sys/${file}`);
    },
    3000,
  );
});

testIf(NAMESPACES)("a namespace's own sysctls are not taken for the host's", async (t) => {
  const names = ['net.ipv4.ip_forward', 'kernel.shmmax', 'kernel.hostname', 'vm.swappiness'];
  const knownIn = async (namespaces) => {
    const host = { ...createHostTree(t), isMounted: true };
    const { facts } = await printJson(t, {
      host,
      config: { rules: [{ name: 'r', when: `${JSON.stringify(names)}.all(k, k in sysctl)` }] },
      // The shell stands for the host's first process, and stays outside the pod's namespaces.
      wrapper: [
        'unshare',
        '-Urmpniuf',
        '--kill-child',
        'sh',
        '-ec',
        `mount -t proc proc "$0/proc"; mount -t proc proc /proc; unshare ${namespaces} "$@"; exit`,
        host.root,
      ],
    });
    return names.filter((name) => facts.sysctl.values[name] !== null);
  };
  t.deepEqual(await knownIn('-m'), names);
  t.deepEqual(await knownIn('-i'), ['net.ipv4.ip_forward', 'kernel.hostname', 'vm.swappiness']);
  t.deepEqual(await knownIn('-nu'), ['kernel.shmmax', 'vm.swappiness']);
});

test('a path is missing only where that part of the host can be seen', async (t) => {
  const outside = temporaryFile(t, 'x');
  const tree = createHostTree(t, {
    'usr/bin/tool': 'x',
    'usr/bin/alias': link('/usr/bin/tool'),
    'usr/bin/vendor': link('/opt/vendor/tool'),
    'usr/bin/loop': link('loop'),
    'usr/bin/outside': link(outside),
    bin: link('usr/bin'),
  });
  fs.mkdirSync(`${tree.root}/var`);
  const found = ['/', '/../../usr/bin/tool', '/bin/tool', '/usr/bin/', '/usr/bin/alias'];
  const missing = ['/bin/none', '/usr/bin/tool/x', '/usr/none/x'];
  const unknown = [
    '/opt/vendor/tool',
    '/var/x',
    '/usr/bin/vendor',
    '/usr/bin/loop',
    '/usr/bin/outside',
    `/../..${outside}`,
  ];
  const { facts } = await read(paths, tree, naming('found', [...found, ...missing, ...unknown]));
  t.deepEqual(facts, { found, missing });
});

test("the chart's two folders in /run say nothing of the rest of it", async (t) => {
  const tree = createHostTree(t, { 'run/udev/data/b8:0': '', 'run/systemd/units/a': '' });
  const look = async () => (await read(paths, tree, naming('found', ['/run/flag']))).facts.missing;
  t.deepEqual(await look(), []);
  tree.write({ 'run/lock/a': '' });
  t.deepEqual(await look(), ['/run/flag']);
});

test('a pod with no host root does not look in its image', async (t) => {
  const options = { inPod: true, ...naming('found', ['/etc']) };
  t.is((await read(paths, { root: '/' }, options)).state, 'unavailable');
  const { facts } = await read(
    sysctl,
    { root: '/' },
    {
      inPod: true,
      ...naming('values', ['net.ipv4.ip_forward']),
    },
  );
  t.deepEqual(facts.values, { 'net.ipv4.ip_forward': null });
});

testIf(NAMESPACES)("a service's private /dev says nothing about the host's", async (t) => {
  const when = '["/dev/zero", "/etc/none"].all(p, pathExists(p))';
  const { facts } = await printJson(t, {
    host: 'this machine',
    config: { rules: [{ name: 'r', when }] },
    wrapper: afterScript('-Urm', 'mount -t tmpfs tmpfs /dev'),
  });
  t.deepEqual(facts.paths, { found: [], missing: ['/etc/none'] });
});

test('a path has the same origin through any mount of its file system', (t) => {
  const host = '1 0 8:1 / / rw\n2 1 8:2 / /usr/my\\040disk rw\n3 1 0:9 / /usr/my\\040disk rw\n';
  const pod = '7 0 0:40 / / rw\n8 7 8:1 /usr /host/usr ro\n';
  t.is(mountOrigin(host, '/usr/my/a').identity, mountOrigin(pod, '/host/usr/my/a').identity);
  t.deepEqual(mountOrigin(host, '/usr/my disk/a'), { point: '/usr/my disk', identity: '0:9 /a' });
});
