// Builds the files by which Linux shows hardware.

const V1 = 'fpu cx8 cmov mmx fxsr sse sse2 syscall lm';
const V2 = `${V1} pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm`;
const V3 = `${V2} fma movbe aes xsave avx f16c abm bmi1 avx2 bmi2 adx pclmulqdq sse4a vaes vpclmulqdq`;
const V4 = `${V3} avx512f avx512dq avx512cd avx512bw avx512vl`;
const ICELAKE = `${V4} sha_ni gfni avx512ifma avx512vbmi avx512_vbmi2 avx512_vnni avx512_bitalg avx512_vpopcntdq`;
export const X86_FLAGS = { V1, V2, V3, V4, ICELAKE, ZEN4: `${ICELAKE} avx512_bf16` };

const N1 = 'fp asimd aes sha2 crc32 atomics asimdhp asimdrdm lrcpc asimddp';
export const ARM_FLAGS = { N1, V9: `${N1} jscvt fcma sha3 sha512 sve asimdfhm sve2 i8mm bf16` };

export function x86Block({
  vendor = 'AuthenticAMD',
  family = 25,
  model = 1,
  flags = X86_FLAGS.V3,
} = {}) {
  return `vendor_id\t: ${vendor}\ncpu family\t: ${family}\nmodel\t\t: ${model}\ncpuid level\t: 16\nflags\t\t: ${flags}\nvmx flags\t: vnmi avx512fake\nbogomips\t: 4000.00\n`;
}

export function armBlock(implementer, part, features = 'fp asimd aes') {
  return `BogoMIPS\t: 50.00\nFeatures\t: ${features}\nCPU implementer\t: ${implementer}\nCPU part\t: ${part}\n`;
}

export function cpuFiles({ sockets = 1, cores = 1, threads = 1, block = x86Block() } = {}) {
  const total = sockets * cores * threads;
  const files = { 'proc/cpuinfo': '', 'sys/devices/system/cpu/online': `0-${total - 1}\n` };
  const group = (cpu, size) => `${cpu - (cpu % size)}-${cpu - (cpu % size) + size - 1}\n`;
  for (let cpu = 0; cpu < total; cpu++) {
    files['proc/cpuinfo'] += `processor\t: ${cpu}\n${block}\n`;
    files[`sys/devices/system/cpu/cpu${cpu}/topology/thread_siblings_list`] = group(cpu, threads);
    files[`sys/devices/system/cpu/cpu${cpu}/topology/core_siblings_list`] = group(
      cpu,
      cores * threads,
    );
  }
  return files;
}

export function under(directory, files) {
  return Object.fromEntries(
    Object.entries(files).map(([name, content]) => [`${directory}/${name}`, content]),
  );
}

/** `ids` is "class vendor:device". */
export function pciDevice(address, ids, more = {}) {
  const [deviceClass, vendor, device] = ids.split(/[ :]/);
  const files = {
    class: `0x${deviceClass}00\n`,
    vendor: `0x${vendor}\n`,
    device: `0x${device}\n`,
    ...more,
  };
  return {
    ...under(`sys/devices/pci0000:00/${address}`, files),
    [`sys/bus/pci/devices/${address}`]: { linkTarget: `../../../devices/pci0000:00/${address}` },
  };
}

export const VIRTUAL_FUNCTION = { physfn: { linkTarget: '../0000:5e:00.0' } };

export const SERVER_DEVICES = {
  ...pciDevice('0000:00:00.0', '0600 8086:09a2'),
  ...pciDevice('0000:03:00.0', '0300 1a03:2000'),
  ...pciDevice('0000:3b:00.0', '0302 10de:2330', {
    subsystem_vendor: '0x10de\n',
    subsystem_device: '0x16c1\n',
  }),
  ...pciDevice('0000:3c:00.0', '0302 10de:2330'),
  ...pciDevice('0000:5e:00.0', '0200 15b3:101d', { sriov_totalvfs: '8\n', sriov_numvfs: '1\n' }),
  ...pciDevice('0000:5e:00.2', '0200 15b3:101e', VIRTUAL_FUNCTION),
  ...under('sys', {
    'class/net/enx0a1b2c3d4e5f/device': { linkTarget: '../../../devices/pci0000:00/0000:5e:00.0' },
    'class/net/enx0a1b2c3d4e5f/speed': '100000\n',
    'class/net/enx0a1b2c3d4e5f/address': '0a:1b:2c:3d:4e:5f\n',
    'class/net/vf0/device': { linkTarget: '../../../devices/pci0000:00/0000:5e:00.2' },
    'class/net/vf0/speed': '400000\n',
    'class/net/veth0/speed': '400000\n',
    'class/net/bonding_masters': '\n',
    'class/infiniband/mlx5_0/node_guid': 'SECRET-GUID\n',
    'block/nvme0n1/size': '2048\n',
    'block/loop0/queue/rotational': '0\n',
    'devices/system/node/node0/cpulist': '0\n',
    'devices/system/node/node1/cpulist': '1\n',
    'class/misc/kvm/dev': '10:232\n',
    'fs/cgroup/cgroup.controllers': 'cpu\n',
    'fs/selinux/enforce': '1',
  }),
};

/** For `pciDevice`. */
export const boundTo = (driver) => ({
  driver: { linkTarget: `../../../bus/pci/drivers/${driver}` },
});

/** A PCI device's file `config`, as an unprivileged user reads it. */
export const PCI_HEADERS = {
  answering: Buffer.from('de10302306041000a1000203'.padEnd(128, '0'), 'hex'),
  offTheBus: Buffer.alloc(64, 0xff),
};

/** A block device whose folder is in `parent`, below /sys/devices. */
export function blockDevice(name, parent, more = {}) {
  return {
    ...under(`sys/devices/${parent}/${name}`, {
      size: '2048\n',
      'queue/rotational': '0\n',
      ...more,
    }),
    [`sys/block/${name}`]: { linkTarget: `../devices/${parent}/${name}` },
  };
}

/** An NVMe disk with multipath, whose one controller has this transport. */
export function multipathDisk(number, transport) {
  const subsystem = `virtual/nvme-subsystem/nvme-subsys${number}`;
  const bus = transport === 'pcie' ? 'pci0000:00/0000:00:0d.0/nvme' : 'virtual/nvme-fabrics/ctl';
  return {
    [`sys/devices/${bus}/nvme${number}/transport`]: `${transport}\n`,
    [`sys/devices/${subsystem}/nvme${number}`]: { linkTarget: `../../../${bus}/nvme${number}` },
    [`sys/devices/${subsystem}/model`]: 'Some Disk      \n',
    ...blockDevice(`nvme${number}n1`, subsystem, {
      device: { linkTarget: `../../nvme-subsys${number}` },
    }),
  };
}

export function virtualInterface(name, more = {}) {
  return {
    ...under(`sys/devices/virtual/net/${name}`, { mtu: '1500\n', operstate: 'up\n', ...more }),
    [`sys/class/net/${name}`]: { linkTarget: `../../devices/virtual/net/${name}` },
  };
}
