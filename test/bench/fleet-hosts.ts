// The kinds of machine in the benchmark's fleet, with as many devices and modules as real ones have.
import { createHash } from 'node:crypto';
import { HOSTS } from '../fixtures/hosts.js';
import { blockDevice, boundTo, pciDevice } from '../helpers/hardware.js';
import { containerdConfig } from '../helpers/host-tree.js';

export const hex = (seed, length) =>
  createHash('sha256').update(String(seed)).digest('hex').slice(0, length);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const merged = (count, make) => Object.assign({}, ...times(count, make));
const address = (bus, n) => `0000:${bus}:${(n >> 3).toString(16).padStart(2, '0')}.${n & 7}`;

function machine(base, { chipset, gpus = 0, disks, modules }) {
  return {
    ...HOSTS[base],
    ...merged(chipset, (n) =>
      pciDevice(address('7e', n), `0880 8086:${(0x3240 + (n % 40)).toString(16)}`),
    ),
    ...merged(gpus, (n) =>
      pciDevice(`0000:3${(8 + n).toString(16)}:00.0`, '0302 10de:2330', boundTo('nvidia')),
    ),
    ...merged(disks, (n) =>
      blockDevice(`nvme${n + 1}n1`, `pci0000:00/0000:00:0d.0/nvme/nvme${n + 1}`, {
        size: '7501476528\n',
        'device/model': 'SAMSUNG MZQL23T8HCLS-00A07\n',
      }),
    ),
    'proc/meminfo': 'MemTotal:       527988292 kB\n',
    'proc/cmdline': 'BOOT_IMAGE=/vmlinuz root=/dev/md0 ro console=tty0 iommu=pt\n',
    'proc/modules': times(modules, (n) => `m_${hex(n, 7)} 1 0 - Live 0x0\n`).join(''),
    'usr/lib/modules/6.12.38+deb13-amd64/modules.builtin': times(
      200,
      (n) => `kernel/b_${hex(n, 6)}.ko\n`,
    ).join(''),
    'etc/containerd/config.toml': containerdConfig('runc', ...(gpus > 0 ? ['nvidia'] : [])),
  };
}

export const MACHINES = {
  gpu: machine('gpu-server', { chipset: 180, gpus: 8, disks: 8, modules: 160 }),
  metal: machine('confidential-host', { chipset: 120, disks: 4, modules: 130 }),
  web: machine('arm-vm', { chipset: 8, disks: 1, modules: 80 }),
};

/** No two real hosts have the same report. A few have lost a GPU, or lag behind. */
export function variedFacts(model, index) {
  const facts = new Map<string, any>(model);
  const change = (source, make) => {
    const reading = facts.get(source);
    facts.set(source, { ...reading, facts: { ...reading.facts, ...make(reading.facts) } });
  };
  change('memory', ({ totalBytes }) => ({ totalBytes: totalBytes - (index % 997) * 4096 }));
  change('modules', ({ loaded }) => ({ loaded: [...loaded, `pod_${index % 61}`] }));
  change('storage', ({ disks }) => ({
    disks: disks.map((disk, n) => ({ ...disk, inUse: Boolean((index >> n) & 1) })),
  }));
  if (index % 50 === 7)
    change('kernel', () => ({ version: '6.8.0-45-generic', minor: 8, level: 6008 }));
  if (index % 99 === 0) change('gpu', ({ devices }) => ({ devices: devices.slice(1) }));
  return facts;
}
