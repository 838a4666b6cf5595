import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';
import { platform } from '../../src/probes/platform.js';
import { security } from '../../src/probes/security.js';
import { under, X86_FLAGS, x86Block } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const SEV = under('sys/module/kvm_amd/parameters', { sev: 'Y\n', sev_es: 'Y\n', sev_snp: 'Y\n' });
const TDX = { 'sys/module/kvm_intel/parameters/tdx': 'Y\n' };
const DEVICE = { 'sys/class/misc/sev/dev': '10:124\n' };
const keys = (text) => ({ 'sys/fs/cgroup/misc.capacity': text });
const flags = (words) => ({ 'proc/cpuinfo': x86Block({ flags: `${X86_FLAGS.V3} ${words}` }) });
const factsOf = async (t, files) => (await read(security, createHostTree(t, files))).facts;

test("a module's parameter is no capability", async (t) => {
  for (const [files, expected] of [
    [{ ...SEV, ...TDX }, ''],
    [{ ...SEV, ...flags('sev sev_es') }, ''],
    [{ ...SEV, ...DEVICE }, ''],
    [{ ...SEV, ...DEVICE, ...flags('sev sev_es') }, 'sev sevEs'],
    [{ ...SEV, ...DEVICE, ...flags('sev sev_es'), ...keys('') }, ''],
    [{ ...SEV, ...keys('sev 907\nsev_es 99\n') }, 'sev sevEs sevSnp'],
    [{ ...SEV, ...keys('sev 509\nsev_es 0\n') }, 'sev'],
    [keys('sev 907\ntdx 63\n'), ''],
    [{ ...TDX, ...keys('tdx 63\n') }, 'tdx'],
    [{ ...TDX, ...flags('tdx_host_platform') }, 'tdx'],
  ]) {
    const facts = await factsOf(t, files);
    const offered = ['sev', 'sevEs', 'sevSnp', 'tdx'].filter((name) => facts[name] !== false);
    t.is(offered.join(' '), expected, JSON.stringify(Object.keys(files)));
  }
});

test('keys are counted under either cgroup version, and unknown where neither is mounted', async (t) => {
  const counts = { sevKeys: 907, sevEsKeys: 99, tdxKeys: undefined };
  t.like(await factsOf(t, { ...SEV, ...keys('SEV_ES 99 \r\n sev 907\r\n') }), counts);
  const version1 = { 'sys/fs/cgroup/misc/misc.capacity': 'sev 907\nsev_es 99\n' };
  t.like(await factsOf(t, { ...SEV, ...version1 }), counts);
  t.like(await factsOf(t, SEV), { sevKeys: null });
  t.like(await read(security, createHostTree(t, { ...SEV, ...keys('sev many\n') })), {
    state: 'failed',
    error: '/sys/fs/cgroup/misc.capacity has no number for sev',
  });
});

test("SGX's memory is that of all NUMA nodes, and unknown on a kernel that does not give it", async (t) => {
  const sgx = { 'sys/class/misc/sgx_enclave/dev': '10:125\n' };
  const sizes = under('sys/devices/system/node', {
    'node0/x86/sgx_total_bytes': '4096\n',
    'node1/x86/sgx_total_bytes': '8192\n',
  });
  t.is((await factsOf(t, { ...sgx, ...sizes })).sgxBytes, 12_288);
  t.is((await factsOf(t, sgx)).sgxBytes, null);
  t.is((await factsOf(t, {})).sgxBytes, undefined);
});

test('efivars and cgroups that are mounted later are seen', async (t) => {
  const tree = createHostTree(t, { 'sys/firmware/efi/systab': '' });
  const caches = [new ProbeCache(), new ProbeCache()];
  const readBoth = async () => [
    (await read(security, tree, { cache: caches[0] })).facts.secureBoot,
    (await read(platform, tree, { cache: caches[1] })).facts.cgroupVersion,
  ];
  t.deepEqual(await readBoth(), [null, null]);
  tree.write({
    'sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c': '\x06\0\0\0\x01',
    'sys/fs/cgroup/cgroup.controllers': 'cpu\n',
  });
  t.deepEqual(await readBoth(), [true, 2]);
});
