// https://docs.kernel.org/PCI/sysfs-pci.html
import type { HostFiles } from '../host/files.js';
import { groupBy } from '../model/collections.js';
import { gpuVendor, npuVendor, onePerChip } from './accelerators.js';
import { isLost } from './lost-cards.js';
import { isNetworkFunction } from './network-functions.js';
import type { LabelFamily, Probe, ProbeInput } from './probe.js';
import {
  ifTrue,
  orUnknown,
  readDevices,
  readHex,
  readInteger,
  readLinkName,
  readOptionalInteger,
  requireHex,
} from './sysfs.js';

export const PCI_DEVICES = '/sys/bus/pci/devices';
// Network, display, processing accelerator and co-processor.
export const LABELLED_CLASS = /^(02|03|12|0b40)/;
const ETHERNET = '0200';
// EC2's elastic network adapter, Google's gVNIC and virtio-net.
const CLOUD_ADAPTER = /^(1d0f:(ec2[01]|[01]ec2)|1ae0:0042|1af4:10(00|41))$/;
const UNREAD_FUNCTIONS = {
  virtualFunction: null,
  sriovCapable: null,
  sriovTotalVfs: null,
  sriovVfs: null,
};

/** The fields that only rules read. */
const DETAILS: Record<string, (files: HostFiles, path: string) => unknown> = {
  driver: (files, path) => readLinkName(files, `${path}/driver`),
  numaNode: (files, path) => readOptionalInteger(files, `${path}/numa_node`) ?? -1,
  iommuGroup: (files, path) =>
    Number(readLinkName(files, `${path}/iommu_group`)?.match(/^\d+$/)?.[0] ?? -1),
  iommuGroupType: (files, path) => readThrough(files, `${path}/iommu_group`, 'type'),
  iommuVersion: (files, path) => readThrough(files, `${path}/iommu`, 'intel-iommu/version'),
};
const UNREAD_DETAILS = {
  driver: null,
  numaNode: null,
  iommuGroup: null,
  iommuGroupType: null,
  iommuVersion: null,
};

export interface PciDevice {
  address: string;
  class: string;
  vendor: string;
  device: string;
  subsystemVendor?: string;
  subsystemDevice?: string;
  virtualFunction: boolean | null;
  sriovCapable: boolean | null;
  sriovTotalVfs: number | null;
  sriovVfs: number | null;
  driver?: string | null;
  numaNode: number | null;
  iommuGroup: number | null;
  iommuGroupType?: string | null;
  iommuVersion?: string | null;
}

export interface PciFacts {
  devices: PciDevice[];
  lost: string[] | null;
}

export const pci: Probe<PciFacts> = {
  name: 'pci',
  doc: `The PCI devices. The agent reads \`${PCI_DEVICES}\`. The labels do not count SR-IOV virtual functions or [lost GPUs](hardware.md#lost-gpus), and they count the [network cards that a cloud attaches for pods](hardware.md#devices-that-pods-bring) as one.`,
  facts: {
    devices: [
      'list',
      'Every PCI device. Each id has four lower-case hex digits',
      {
        address: ['string', 'The address, such as `0000:3b:00.0`'],
        class: ['string', 'The class and subclass, such as `0302`'],
        vendor: ['string', 'The vendor id'],
        device: ['string', 'The device id'],
        subsystemVendor: ['string', 'The subsystem vendor id'],
        subsystemDevice: ['string', 'The subsystem device id'],
        virtualFunction: [
          'bool',
          'The device is a virtual function of another device on this host',
        ],
        sriovCapable: [
          'bool',
          'The device has SR-IOV, even if the firmware allows no virtual function',
        ],
        sriovTotalVfs: ['int', 'The most virtual functions that the device can have'],
        sriovVfs: ['int', 'The number of virtual functions that the device has now'],
        driver: ['string', 'The driver that is bound to the device, such as `vfio-pci`'],
        numaNode: ['int', "The device's NUMA node, or -1 if it has none"],
        iommuGroup: ['int', "The device's IOMMU group, or -1 if it has none"],
        iommuGroupType: ['string', 'The type of that group, such as `DMA-FQ` or `identity`'],
        iommuVersion: ['string', "The version of the device's Intel IOMMU, such as `6:0`"],
      },
    ],
    lost: [
      'list',
      'The addresses of the GPUs and accelerators that are still in `pci.devices`, but have [fallen off the bus](hardware.md#lost-gpus)',
    ],
  },
  added: ['lost', ...['sriovCapable', ...Object.keys(DETAILS)].map((field) => `devices.${field}`)],
  labels: [
    {
      key: 'pci.hostcaps.dev/CLASS_VENDOR',
      example: '2',
      doc: 'The number of display, accelerator or network devices with this class and vendor id, such as `0302_10de`',
      ...counting(
        (d) => (LABELLED_CLASS.test(d.class) ? `${d.class}_${d.vendor}` : undefined),
        oneAttachedAdapter,
      ),
    },
    {
      key: 'npu.hostcaps.dev/VENDOR',
      example: '1',
      doc: 'The number of AI accelerators from [this vendor](hardware.md#which-devices-count), such as `aws`',
      ...counting(npuVendor, onePerChip),
    },
    {
      key: 'network.sriov',
      example: 'true',
      doc: 'A network device can have virtual functions',
      fact: 'devices',
      value: (f) => ifTrue(f.devices.some((d) => d.class.startsWith('02') && d.sriovTotalVfs)),
    },
  ],
  read(input) {
    const { files } = input.host;
    const devices = readPciDevices(input);
    const lost = devices
      .filter((device) => !device.virtualFunction && (gpuVendor(device) ?? npuVendor(device)))
      .map(({ address }) => address)
      .filter((address) => isLost(files, `${PCI_DEVICES}/${address}`, input.remember));
    return { devices, lost };
  },
  // A card does not answer while it is reset either.
  standIn(facts, earlier) {
    const lostBefore = facts.lost?.filter((address) => earlier?.lost?.includes(address)) ?? null;
    const isNew = earlier && lostBefore?.length !== facts.lost?.length;
    return isNew ? { ...facts, lost: lostBefore } : undefined;
  },
};

export function presentDevices({ devices, lost }: PciFacts): PciDevice[] {
  return devices.filter(({ address }) => !lost?.includes(address));
}

function readPciDevices({ host: { files }, demand, remember }: ProbeInput): PciDevice[] {
  const wants = (field: string) => demand.wants(`devices.${field}`);
  const details = Object.entries(DETAILS).filter(([field]) => wants(field));
  const wantsEveryFunction = Object.keys(UNREAD_FUNCTIONS).some(wants);
  const rulesReadMore = Object.keys({ ...DETAILS, ...UNREAD_FUNCTIONS }).some((field) =>
    demand.reads(`devices.${field}`),
  );
  return readDevices(files, PCI_DEVICES, (path, address) => {
    const key = `${address} ${files.inode(path)}`;
    const known = remember(key, () => {
      const ids = readIds(files, path, address);
      const device: PciDevice = { ...ids, ...UNREAD_FUNCTIONS, ...UNREAD_DETAILS };
      const isCounted = isLabelled(ids);
      return { device, isCounted, mayChange: isCounted || wantsEveryFunction };
    });
    if (known.mayChange) {
      const read = () => readFunctions(files, path);
      // A device that no label counts must not cost the labels of the others.
      known.device = { ...known.device, ...(known.isCounted ? read() : orUnknown(read)) };
      const { virtualFunction, sriovCapable } = known.device;
      // A virtual function stays one, and a host can have thousands.
      known.mayChange =
        !virtualFunction && (known.isCounted || rulesReadMore || sriovCapable !== false);
    }
    if (details.length === 0) return known.device;
    const withDetails = () => {
      const device = { ...known.device };
      for (const [field, read] of details)
        Reflect.set(
          device,
          field,
          orUnknown(() => read(files, path)),
        );
      return device;
    };
    if (known.mayChange || rulesReadMore || !wants('driver')) return withDetails();
    // Only a report asks about the chipset's many devices, so one call for each must do.
    const driver = orUnknown(() => DETAILS.driver?.(files, path));
    return remember(JSON.stringify([key, driver]), withDetails);
  });
}

/** Whether some label counts devices of this kind. */
export function isLabelled(
  ids: Pick<PciDevice, 'address' | 'class' | 'vendor' | 'device'>,
): boolean {
  return LABELLED_CLASS.test(ids.class) || npuVendor(ids) !== undefined;
}

function readIds(files: HostFiles, path: string, address: string) {
  return {
    address,
    ...files.about(`ids of ${address}`, () => ({
      class: requireHex(files, `${path}/class`, 6).slice(0, 4),
      vendor: requireHex(files, `${path}/vendor`, 4),
      device: requireHex(files, `${path}/device`, 4),
    })),
    subsystemVendor: readHex(files, `${path}/subsystem_vendor`, 4),
    subsystemDevice: readHex(files, `${path}/subsystem_device`, 4),
  };
}

/** `path` is a PCI device's folder. */
export function readSriov(files: HostFiles, path: string) {
  const total = readOptionalInteger(files, `${path}/sriov_totalvfs`);
  return {
    sriovCapable: total !== undefined,
    sriovTotalVfs: total ?? 0,
    sriovVfs: total ? (readInteger(files, `${path}/sriov_numvfs`) ?? 0) : 0,
  };
}

/** The link `physfn` comes after its device, and a driver may lower `sriov_totalvfs`. */
function readFunctions(files: HostFiles, path: string) {
  return {
    virtualFunction: files.inode(`${path}/physfn`) !== undefined,
    ...readSriov(files, path),
  };
}

function readThrough(files: HostFiles, link: string, file: string): string | undefined {
  return files.inode(link) === undefined ? undefined : files.readValue(`${link}/${file}`);
}

export function isCloudAdapter({ vendor, device }: PciDevice): boolean {
  return CLOUD_ADAPTER.test(`${vendor}:${device}`);
}

/** Clouds attach Ethernet adapters for pods. A guest's InfiniBand functions stay, so each counts. */
function oneAttachedAdapter(devices: PciDevice[]): PciDevice[] {
  const isAttached = (device: PciDevice) =>
    isCloudAdapter(device) || (device.class === ETHERNET && isNetworkFunction(device));
  const further = new Set(devices.filter(isAttached).slice(1));
  return devices.filter((device) => !further.has(device));
}

/** A family with one label for each kind of device, whose value is how many there are. */
function counting(
  kindOf: (device: PciDevice) => string | undefined,
  merge = (devices: PciDevice[]) => devices,
) {
  const byKind = (facts: PciFacts) =>
    groupBy(
      presentDevices(facts).filter((device) => !device.virtualFunction && kindOf(device)),
      (device) => kindOf(device) ?? '',
    );
  return {
    fact: 'devices',
    members: (facts) => [...byKind(facts)].map(([kind, devices]) => [kind, merge(devices).length]),
    explain(facts, kind) {
      const devices = facts.devices.filter((device) => kindOf(device) === kind);
      const lost = devices.filter(({ address }) => facts.lost?.includes(address));
      const cause = lost.length > 0 ? 'devices that have fallen off the bus' : 'virtual functions';
      return {
        whyNot: devices.length > 0 ? `${cause} are not counted` : undefined,
        lines: [
          `pci.devices has ${devices.length} of this kind, among ${facts.devices.length}`,
          ...lost.map(({ address }) => `pci.lost has ${address}, which does not answer`),
        ],
        subjects: devices.map(({ address }) => `ids of ${address}`),
      };
    },
  } satisfies Partial<LabelFamily<PciFacts>>;
}
