// The files of a two-socket GPU server, with lists as long as a real one's.
import {
  boundTo,
  blockDevice,
  cpuFiles,
  pciDevice,
  under,
  x86Block,
  X86_FLAGS,
} from './hardware.js';

export const RELEASE = '6.12.38+deb13-amd64';
export const gpuAddress = (index) => `0000:${(0x18 + index * 0x11).toString(16)}:00.0`;

/** Names that look like a kernel's, and compress no better. */
export function names(count, seed) {
  let state = seed;
  const next = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  const families = 'nf nft xt ip ip6 ib snd i2c acpi intel dm crypto usb pci scsi gpio'.split(' ');
  const syllables = 'con track core tab les mod pmc bus set nat lib raid log fs mem ctl hid'.split(
    ' ',
  );
  const letters = () =>
    Array.from({ length: 2 + next(3) }, () => String.fromCodePoint(97 + next(26))).join('');
  const all = new Set<string>();
  while (all.size < count)
    all.add(`${families[next(16)]}${'_-'[next(2)]}${syllables[next(17)]}${letters()}`);
  return [...all];
}

export const service = (name) => ({
  [`sys/fs/cgroup/system.slice/${name}.service/cgroup.events`]: 'populated 1\n',
});

export const link = (name, more = {}) =>
  under(`sys/class/net/${name}`, {
    mtu: '9000\n',
    operstate: 'up\n',
    speed: '25000\n',
    ...under('device', boundTo('mlx5_core')),
    ...more,
  });

export function bigServer({ devices = 400, modules = 160, builtIn = 300 } = {}) {
  const hex = (value, digits) => value.toString(16).padStart(digits, '0');
  const placed = (index) => ({
    subsystem_vendor: '0x1028\n',
    subsystem_device: '0x0a6b\n',
    numa_node: `${Number(index >= devices / 2)}\n`,
    iommu_group: { linkTarget: `../../../kernel/iommu_groups/${index}` },
  });
  const uncore = (index) => {
    const address = `0000:${hex(0xe0 + Math.floor(index / 50), 2)}:${hex(Math.floor((index % 50) / 2), 2)}.${(index % 2) * 3}`;
    const ids = `${['0880', '1101', '0604'][index % 3]} 8086:${hex(0x3240 + ((index * 7) % 61), 4)}`;
    return pciDevice(address, ids, {
      ...placed(index),
      ...(index % 3 === 2 && boundTo('pcieport')),
    });
  };
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  return Object.assign(
    cpuFiles({
      sockets: 2,
      cores: 4,
      threads: 2,
      block: x86Block({
        flags: `${X86_FLAGS.ZEN4} ${names(90, 5)
          .map((name) => name.slice(-7).replace('-', '_'))
          .join(' ')}`,
      }),
    }),
    {
      'proc/meminfo': 'MemTotal: 1056505856 kB\nSwapTotal: 0 kB\n',
      'proc/cmdline': 'BOOT_IMAGE=/vmlinuz root=UUID=0a1b-secret ro quiet iommu=pt token=hunter2\n',
      'proc/modules': names(modules, 1)
        .map((name) => `${name.replace('-', '_')} 16384 0 - Live 0x0\n`)
        .join(''),
      [`usr/lib/modules/${RELEASE}/modules.builtin`]: names(builtIn, 2)
        .map((name) => `kernel/${name}.ko\n`)
        .join(''),
      [`boot/config-${RELEASE}`]: 'CONFIG_NO_HZ=y\nCONFIG_WIREGUARD=m\nCONFIG_UNASKED=y\n',
      'sys/class/dmi/id/product_name': 'PowerEdge XE9680\n',
      'sys/class/dmi/id/chassis_asset_tag': 'asset-secret\n',
      ...under('sys/bus/usb/devices/1-1', {
        idVendor: '413c\n',
        idProduct: '0001\n',
        serial: 'usb-secret\n',
      }),
      ...link('enx0a1b2c3d4e5f'),
    },
    ...times(devices - 8, uncore),
    ...times(8, (index) =>
      pciDevice(gpuAddress(index), '0302 10de:2330', { ...placed(index), ...boundTo('nvidia') }),
    ),
    ...times(4, (index) => link(`ens${index}f0np0`)),
    ...times(8, (index) =>
      blockDevice(`nvme${index}n1`, `pci0000:00/nvme/nvme${index}`, {
        size: '7501476528\n',
        'device/model': 'Dell Ent NVMe PM1733a RI 3.84TB\n',
      }),
    ),
    ...[...names(30, 3), 'iscsid'].map(service),
  );
}
