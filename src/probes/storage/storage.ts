// https://docs.kernel.org/admin-guide/abi-stable.html (sysfs-block)
import type { HostFiles } from '../../host/files.js';
import type { LabelValue, Probe, ProbeInput } from '../probe.js';
import { ifWanted, isOn, listInSys, orUnknown, readDevices, readInteger } from '../sysfs.js';
import { isLocal, isOnFabric, readModel } from './attachment.js';
import { useReader } from './use.js';

export const BLOCK_DEVICES = '/sys/block';
// Whole disks only. nvme0c0n1 is a path to one, and loop, zram, dm and the like are none.
const DISK = /^(nvme\d+n\d+|(sd|vd|xvd|hd|dasd)[a-z]+|mmcblk\d+)$/;
const SECTOR_BYTES = 512;

export interface Disk {
  name: string;
  sizeBytes: number;
  nvme: boolean;
  rotational: boolean;
  removable: boolean;
  model?: string | null;
  local: boolean | null;
  inUse: boolean | null;
}

export interface BlockDevice {
  name: string;
  rotational?: boolean;
  dax?: boolean;
  zoned?: string;
  zones?: number;
}

export interface StorageFacts {
  anyNonRotational: boolean | null;
  disks: Disk[];
  blockDevices: BlockDevice[] | null;
}

export const storage: Probe<StorageFacts> = {
  name: 'storage',
  doc: `The disks. The agent reads \`${BLOCK_DEVICES}\`. The labels count only disks that are [known to be local](hardware.md#disks) and that cannot be removed.`,
  facts: {
    anyNonRotational: ['bool', 'Some block device does not spin. Virtual devices count too'],
    disks: [
      'list',
      'Each disk, except devices such as loop devices and disks that this host reaches over a network',
      {
        name: ['string', 'The name, such as `nvme0n1`'],
        sizeBytes: ['int', 'The size in bytes'],
        nvme: ['bool', 'The disk is an NVMe namespace'],
        rotational: ['bool', 'The kernel reports that the disk spins'],
        removable: ['bool', "The disk's medium can be removed"],
        model: ['string', 'The model, as the disk reports it'],
        local: [
          'bool',
          "The disk is in this machine. It is false for a cloud's volume, and unknown for a hypervisor's virtual disk",
        ],
        inUse: [
          'bool',
          'The disk has partitions, a file system or [another use](hardware.md#disks), such as a RAID or Ceph',
        ],
      },
    ],
    blockDevices: [
      'list',
      'Every block device, including virtual ones and the volumes of pods',
      {
        name: ['string', 'The name, such as `loop0`'],
        rotational: ['bool', 'The kernel reports that the device spins'],
        dax: ['bool', 'The device allows direct access (DAX)'],
        zoned: ['string', 'The zone model: `none`, `host-aware` or `host-managed`'],
        zones: ['int', 'The number of zones'],
      },
    ],
  },
  added: ['disks.model', 'disks.local', 'disks.inUse', 'blockDevices'],
  labels: [
    {
      key: 'storage.nvme',
      example: 'true',
      doc: 'The host has a local NVMe disk',
      fact: 'disks',
      value: (f) => anyBuiltIn(f.disks.filter((d) => d.nvme)),
    },
    {
      key: 'storage.ssd',
      example: 'true',
      doc: 'The host has a local disk that does not spin',
      fact: 'disks',
      value: (f) => anyBuiltIn(f.disks.filter((d) => !d.rotational)),
    },
  ],
  read(input) {
    const {
      host: { files },
      demand,
    } = input;
    return {
      anyNonRotational: ifWanted(demand.wants('anyNonRotational'), () => anyNonRotational(files)),
      disks: readDisks(input),
      blockDevices: ifWanted(demand.wants('blockDevices'), () => readBlockDevices(files)),
    };
  },
};

function anyBuiltIn(disks: Disk[]): LabelValue {
  const candidates = disks.filter((disk) => !disk.removable && disk.local !== false);
  if (candidates.length === 0) return undefined;
  // A snapshot of release 0.1.0 knows neither field, and gives the labels that it had.
  return candidates.some((disk) => disk.local || disk.model === null) || null;
}

function readDisks({ host, demand }: ProbeInput): Disk[] {
  const { files } = host;
  const readUse = ifWanted(demand.wants('disks.inUse'), () => useReader(host));
  return readDevices(files, BLOCK_DEVICES, (path, name) => {
    if (!DISK.test(name) || !files.exists(path) || isOnFabric(files, path)) return undefined;
    const nvme = name.startsWith('nvme');
    return {
      name,
      sizeBytes: (readInteger(files, `${path}/size`) ?? 0) * SECTOR_BYTES,
      nvme,
      rotational: !nvme && readInteger(files, `${path}/queue/rotational`) !== 0,
      ...readTraits(files, path),
      inUse: readUse && orUnknown(() => readUse(name)),
    };
  });
}

function readTraits(files: HostFiles, path: string) {
  const model = readModel(files, path);
  return {
    removable: isOn(files, `${path}/removable`),
    model,
    local: isLocal(files, path, model),
  };
}

function readBlockDevices(files: HostFiles): BlockDevice[] {
  return readDevices(files, BLOCK_DEVICES, (path, name) => {
    const readSwitch = (file: string) => {
      const value = readInteger(files, `${path}/queue/${file}`);
      return value === undefined ? undefined : value !== 0;
    };
    return {
      name,
      rotational: readSwitch('rotational'),
      dax: readSwitch('dax'),
      zoned: files.readValue(`${path}/queue/zoned`),
      zones: readInteger(files, `${path}/queue/nr_zones`),
    };
  });
}

/** One device that cannot be read is no failure, but it may be the one that does not spin. */
function anyNonRotational(files: HostFiles): boolean | null {
  let answer: false | null = false;
  for (const name of listInSys(files, BLOCK_DEVICES)) {
    const rotational = orUnknown(() =>
      readInteger(files, `${BLOCK_DEVICES}/${name}/queue/rotational`),
    );
    if (rotational === 0) return true;
    if (rotational === null) answer = null;
  }
  return answer;
}
