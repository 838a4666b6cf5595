import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { ProbeCache } from '../../src/probes/cache.js';
import { parseCpuList } from '../../src/probes/cpu/cpu-list.js';
import { cpu } from '../../src/probes/cpu/cpu.js';
import { Demand } from '../../src/probes/demand.js';
import { identify } from '../../src/probes/cpu/identity.js';
import { ARM_FLAGS, armBlock, cpuFiles, under, X86_FLAGS, x86Block } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { holds } from '../helpers/properties.js';

const { V1, V2, V3, V4, ICELAKE, ZEN4 } = X86_FLAGS;
const ALDERLAKE = `${V3} sha_ni gfni avx_vnni`;
const ARROWLAKE = `${ALDERLAKE} avx_ifma avx_ne_convert avx_vnni_int8 cmpccxadd`;
const CPUS = 'sys/devices/system/cpu';
const CLOCKS = 'sys/devices/system/clocksource/clocksource0/available_clocksource';
const TREE = 'sys/firmware/devicetree/base';
const without = (flags, flag) => flags.replace(` ${flag}`, '');
const intel = (model, flags) => x86Block({ vendor: 'GenuineIntel', family: 6, model, flags });
const MAINFRAME = 'vendor_id : IBM/S390\nfeatures : zarch vxe vxe2\n';
const identityOf = (text, architecture?) => identify(text, architecture)[0];

test('a level needs every lower one', (t) => {
  const levels = [V1, V2, V3, V4, V4.replace(' popcnt', ''), 'fpu sse'].map(
    (flags) => identityOf(x86Block({ flags })).x86Level,
  );
  t.deepEqual(levels, [1, 2, 3, 4, 1, undefined]);
});

test('names a known model, goes generic where its features are hidden, and never guesses', (t) => {
  for (const [text, name, architecture] of [
    [intel(85, V4), 'skylake_avx512'],
    [intel(85, `${V4} avx512_vnni`), 'cascadelake'],
    [intel(143, ICELAKE), 'icelake'],
    [intel(106, without(ICELAKE, 'gfni')), 'x86_64_v4'],
    [intel(186, ALDERLAKE), 'alderlake'],
    [intel(198, ALDERLAKE), 'alderlake'],
    [intel(197, ARROWLAKE), 'arrowlake'],
    [intel(198, `${ARROWLAKE} avx_vnni_int16 sha512 sm3 sm4`), 'arrowlake_s'],
    [intel(85, V3), 'x86_64_v3'],
    [intel(250, V4), undefined],
    [x86Block({ family: 23, model: 49 }), 'zen2'],
    [x86Block({ family: 25, model: 160, flags: ZEN4 }), 'zen4'],
    [x86Block({ family: 25, model: 160, flags: ICELAKE }), 'x86_64_v4'],
    [x86Block({ flags: without(V3, 'vaes') }), 'x86_64_v3'],
    [
      x86Block({
        family: 26,
        model: 81,
        flags: `${ZEN4} avx_vnni avx512_vp2intersect avx512_fp16`,
      }),
      'zen6',
    ],
    [
      x86Block({ vendor: 'HygonGenuine', family: 24, model: 4, flags: `${V3} sha_ni` }),
      'c86_4g_m4',
    ],
    [x86Block({ vendor: 'constructor' }), undefined],
    [armBlock('0xc0', '0xac4', `${ARM_FLAGS.V9} sm3 sm4`), 'ampere1a'],
    [armBlock('0x41', '0xd83', ARM_FLAGS.V9), 'neoverse_v3ae'],
    [armBlock('0x41', '0xd84', ARM_FLAGS.V9), 'neoverse_v3'],
    [armBlock('0x41', '0xd4f', without(ARM_FLAGS.V9, 'sve')), 'aarch64'],
    // A Raspberry Pi 4 lacks the cryptographic instructions.
    [armBlock('0x41', '0xd08', 'fp asimd crc32'), 'aarch64'],
    [armBlock('0x48', '0xd0c'), undefined],
    [armBlock('0x41', '0xd08') + armBlock('0x41', '0xd03'), undefined],
    ['cpu\t: POWER10 (architected), altivec supported\n', 'power10le', 'ppc64le'],
    ['cpu\t: POWER8E (raw), altivec supported\n', 'power8', 'ppc64'],
    ['cpu\t: POWER9 (raw)\n', 'ppc64le', 'ppc64le'],
    ['cpu\t: POWER9, altivec supported\n', null],
    ['isa\t: rv64imafdc\nuarch\t: spacemit,x60\n', 'riscv64'],
    ['isa\t: rv64imafdcv\nuarch\t: spacemit,x60\n', 'x60'],
  ]) {
    t.is(identityOf(text, architecture).microarchitecture, name, text);
  }
});

test('only flags that every core has count', (t) => {
  t.like(identityOf(armBlock('0x41', '0xd81', 'fp asimd sve') + armBlock('0x41', '0xd80', 'fp')), {
    flags: ['fp'],
    mixedCores: true,
  });
  t.deepEqual(identityOf('isa : rv64idv_zba\n').flags, ['d', 'i', 'v', 'zba']);
  t.deepEqual(identityOf('isa : rv64idv\nmvendorid : 0x5b7\nmarchid : 0x0\n').flags, ['d', 'i']);
});

test('reads cpuinfo however it was saved', (t) => {
  const text = x86Block();
  t.deepEqual(identityOf(text.toUpperCase().replaceAll('\n', '  \r\n\r\n')), {
    ...identityOf(text),
    vendorId: 'AUTHENTICAMD',
  });
});

test('a cpuinfo that is cut anywhere gives the same processor or an error', (t) => {
  for (const block of [x86Block(), armBlock('0x41', '0xd0c', ARM_FLAGS.N1)]) {
    const text = `${block}\n${block}`;
    for (let length = 0; length < text.length; length++) {
      let identity;
      try {
        identity = identityOf(text.slice(0, length));
      } catch (error) {
        t.regex(error.message, /^\/proc\/cpuinfo /);
        continue;
      }
      const { x86Level, microarchitecture } = identityOf(block);
      t.like(identity, { x86Level, microarchitecture }, text.slice(0, length));
    }
  }
});

test('any text gives a processor or an error that names the file', (t) => {
  const line = fc.tuple(
    fc.constantFrom(
      'flags',
      'Features',
      'cpu family',
      'model',
      'vendor_id',
      'CPU part',
      'CPU implementer',
      'isa',
      'cpu',
      '',
    ),
    fc.oneof(fc.string(), fc.constantFrom('6', 'fpu', '0x41', 'POWER9')),
  );
  holds(
    t,
    [fc.array(line)],
    (lines) => {
      try {
        assert.ok(
          identityOf(lines.map((pair) => `${pair.join(' : ')}\n`).join('')).flags.every(Boolean),
        );
      } catch (error) {
        assert.match(error.message, /^\/proc\/cpuinfo /);
      }
    },
    3000,
  );
});

test('a CPU list expands to its members, and anything else to nothing large', (t) => {
  holds(
    t,
    [
      fc.uniqueArray(fc.nat(60), { maxLength: 40 }),
      fc.string({ unit: fc.constantFrom(...'0199-, x') }),
    ],
    (members, junk) => {
      const sorted = members.toSorted((a, b) => a - b);
      const ranges = sorted
        .filter((n) => !members.includes(n - 1))
        .map((first) => {
          const last = sorted.find((n) => n >= first && !members.includes(n + 1));
          return last === first ? first : `${first}-${last}`;
        });
      assert.deepEqual(parseCpuList(`${ranges.join()}\n`), sorted);
      assert.ok((parseCpuList(junk)?.length ?? 0) <= 16_384);
    },
  );
  t.deepEqual(['3-1', '0-99999999999', '0,0', '1,'].map(parseCpuList), [
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});

test('follows CPUs that go offline', async (t) => {
  const [tree, cache] = [createHostTree(t, cpuFiles({ cores: 2, threads: 2 })), new ProbeCache()];
  t.like((await read(cpu, tree, { cache })).facts, { threads: 4, cores: 2, smt: true });
  tree.write({
    'sys/devices/system/cpu/online': '0,2\n',
    'sys/devices/system/cpu/cpu0/topology/thread_siblings_list': '0\n\0',
    'sys/devices/system/cpu/cpu2/topology/thread_siblings_list': '2\n',
  });
  t.like((await read(cpu, tree, { cache })).facts, {
    threads: 2,
    cores: 2,
    smt: false,
    vendor: 'amd',
  });
});

test('names the hypervisor, and does not take a bare-metal instance for one', async (t) => {
  const guest = x86Block({ flags: `${V3} hypervisor` });
  const accelerated = x86Block({ flags: `${V3} hypervisor tsc_deadline_timer` });
  const arm = armBlock('0x41', '0xd40');
  for (const [block, vendor, product, expected, more] of [
    [x86Block(), 'Amazon EC2', 'm5.metal', 'none'],
    [guest, 'Microsoft Corporation', 'Virtual Machine', 'hyperv'],
    [guest, 'Apache', 'CloudStack KVM Hypervisor', 'kvm'],
    [guest, '', '', 'other'],
    [arm, 'Amazon EC2', 'c7g.large', 'kvm'],
    [arm, 'Amazon EC2', 'c7g.metal', 'none'],
    [arm, '', '', null],
    [arm, 'KubeVirt', 'None', 'kvm'],
    [arm, 'QEMU', 'KVM Virtual Machine', 'kvm'],
    [arm, 'QEMU', 'QEMU Virtual Machine', 'qemu'],
    [arm, 'Parallels International GmbH.', 'Parallels ARM', 'other'],
    [armBlock('0x00', '0x051'), '', '', 'qemu'],
    [arm, '', '', 'other', { [`${TREE}/compatible`]: 'linux,dummy-virt\0' }],
    [arm, '', '', 'none', { [`${TREE}/model`]: 'Raspberry Pi 5 Model B\0' }],
    [guest, 'QEMU', 'Standard PC', 'kvm', { [CLOCKS]: 'tsc kvm-clock hpet\n' }],
    [guest, 'QEMU', 'Standard PC', 'qemu', { [CLOCKS]: 'tsc hpet\n' }],
    [accelerated, 'QEMU', 'Standard PC', null, { [CLOCKS]: 'tsc hpet\n' }],
    [guest, 'KubeVirt', 'None', 'qemu', { [CLOCKS]: 'tsc hpet\n' }],
    [guest, 'Amazon EC2', 'm7i.large', 'kvm', { [CLOCKS]: 'tsc hpet\n' }],
    [MAINFRAME, '', '', 'zvm', { 'proc/sysinfo': 'VM00 Control Program: z/VM 7.3\n' }],
    [MAINFRAME, '', '', 'qemu', { 'proc/sysinfo': 'Manufacturer: QEMU\n' }],
  ]) {
    const tree = createHostTree(t, {
      ...cpuFiles({ block }),
      ...more,
      'sys/class/dmi/id/sys_vendor': `${vendor}\n`,
      'sys/class/dmi/id/product_name': `${product}\n`,
    });
    t.is((await read(cpu, tree)).facts.hypervisor, expected, product);
  }
});

test('a flag gets a label only on its own architecture, and with what it depends on', async (t) => {
  for (const [block, expected] of [
    [x86Block({ flags: `${V1} xsave sme sve v avx` }), 'avx'],
    [x86Block({ flags: `${V1} xsave avx2 avx512f avx512vl avx_vnni sha512` }), ''],
    [x86Block({ flags: `${V1} aes avx avx2 avx512f amx_tile amx_int8` }), 'aes'],
    [x86Block({ flags: `${V1} xsave avx avx512_bf16 amx_int8` }), 'avx'],
    [armBlock('0x61', '0x000', 'fp asimd sve2 sme sme2 avx'), 'sme sme2'],
    [MAINFRAME, ''],
    [MAINFRAME.replace('zarch', 'vx'), 'vx vxe vxe2'],
    ['isa : rv64imafdcv_sha2\n', 'v'],
  ]) {
    const { labels } = await read(cpu, createHostTree(t, cpuFiles({ block })));
    const flags = Object.keys(labels).flatMap((key) => key.split('cpu.hostcaps.dev/')[1] ?? []);
    t.is(flags.join(' '), expected, block);
  }
});

test('reads cpuinfo again after a microcode update or when a CPU comes online, and not at rest', async (t) => {
  const [tree, cache] = [createHostTree(t, cpuFiles({ cores: 2 })), new ProbeCache()];
  const file = path.join(tree.root, 'proc/cpuinfo');
  // As in /proc, the file keeps its inode and its size.
  const rename = (from, to) =>
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll(from, to));
  const has = async (flag) => (await read(cpu, tree, { cache })).facts.flags.includes(flag);
  t.true(await has('adx'));
  rename('adx', 'rtm');
  t.false(await has('rtm'));
  tree.write({ [`${CPUS}/cpu0/microcode/version`]: '0x2\n' });
  t.true(await has('rtm'));
  rename('rtm', 'hle');
  tree.write({ [`${CPUS}/online`]: '0\n' });
  t.true(await has('hle'));
});

test('an unknown hypervisor or topology is asked for again', async (t) => {
  const files = cpuFiles({ block: armBlock('0x41', '0xd0c') });
  const [tree, cache] = [createHostTree(t, files), new ProbeCache()];
  tree.write({ [`${CPUS}/cpu0`]: null, 'sys/class/dmi/id/sys_vendor': '' });
  t.like((await read(cpu, tree, { cache })).facts, { hypervisor: null, sockets: null, smt: null });
  tree.write({
    ...under(`${CPUS}/cpu0/topology`, { thread_siblings_list: '0', physical_package_id: '0' }),
    'sys/class/dmi/id/sys_vendor': 'KubeVirt\n',
  });
  t.like((await read(cpu, tree, { cache })).facts, { hypervisor: 'kvm', sockets: 1, smt: false });
});

test("a board's clusters are not sockets", async (t) => {
  const old = { 'proc/sys/kernel/osrelease': '5.10.120-tegra\n' };
  const nodes = (count) => ({ 'sys/devices/system/node/online': `0-${count - 1}\n` });
  for (const [files, sockets] of [
    [old, 1],
    [{ [`${TREE}/model`]: 'Jetson-AGX\0' }, 1],
    [{ [`${TREE}/compatible`]: 'nvidia,tegra194\0' }, 1],
    [{ ...old, ...nodes(2) }, null],
    [{ ...old, ...nodes(4) }, 4],
    [{ ...old, 'sys/firmware/acpi/tables/PPTT': '' }, 4],
    [{ ...old, 'sys/class/dmi/id/sys_vendor': 'QEMU\n' }, 4],
    [{ ...old, 'proc/cpuinfo': x86Block() }, 4],
    [{ ...old, 'proc/cpuinfo': armBlock('0x41', '0xd0c', ARM_FLAGS.N1) }, 4],
    [{}, 4],
  ]) {
    const board = cpuFiles({ sockets: 4, cores: 2, block: armBlock('0x4e', '0x004') });
    const { facts } = await read(cpu, createHostTree(t, { ...board, ...files }));
    t.is(facts.sockets, sockets, Object.keys(files).join());
  }
});

test("RDT's features come from the flags, and its classes from resctrl, when asked for", async (t) => {
  const flags = `${V3} cqm cqm_llc cqm_occup_llc cqm_mbm_total rdt_a cat_l3 mba`;
  const tree = createHostTree(t, {
    ...cpuFiles({ block: intel(85, flags) }),
    'sys/fs/resctrl/info/L3/num_closids': '16\n',
  });
  t.deepEqual((await read(cpu, tree)).facts.rdt, {
    RDTMON: 'true',
    RDTCMT: 'true',
    RDTL3CA: 'true',
    RDTMBA: 'true',
    RDTL3CA_NUM_CLOSID: '15',
  });
  t.like((await read(cpu, tree, { demand: new Demand() })).facts, {
    rdt: null,
    commonGovernor: null,
    sstBaseFrequency: null,
  });
});

test('Speed Select shows as a base frequency above the nominal one, or above the rest', async (t) => {
  const hybrid = { 'sys/devices/cpu_atom/cpus': '1\n' };
  for (const [name, first, second, expected, more] of [
    ['Gold 6252N CPU @ 2.30GHz', 2_800_000, 2_100_000, true],
    ['Gold 6252N CPU @ 2.30GHz', 2_300_000, 2_300_000, false],
    ['Gold 6438N', 2_200_000, 1_800_000, true],
    ['Gold 6438N', 2_000_000, 2_000_000, false],
    ['i7-1370P', 1_900_000, 1_400_000, false, hybrid],
  ]) {
    const tree = createHostTree(t, {
      ...cpuFiles({ cores: 2, block: `model name : ${name}\n${intel(85, V4)}` }),
      [`${CPUS}/cpu0/cpufreq/base_frequency`]: `${first}\n`,
      [`${CPUS}/cpu1/cpufreq/base_frequency`]: `${second}\n`,
      ...more,
    });
    t.is((await read(cpu, tree)).facts.sstBaseFrequency, expected, `${name} ${first}`);
  }
});
