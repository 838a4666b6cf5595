// Cheap signs that a device has come or gone, or that a driver has loaded. The agent looks at them
// between intervals, and reads a probe early when its sign changes. Pods must change none of them.
import type { HostFiles } from '../host/files.js';
import type { Demand } from './demand.js';
import { readBinding, type GpuFacts } from './gpu/gpu.js';
import { PLATFORM_DEVICES } from './gpu/platform.js';
import { INTERFACES, listVirtual, sortOf } from './network/interfaces.js';
import { RDMA_DEVICES, type NetworkFacts } from './network/network.js';
import { hasPodName, readKind } from './network/virtual.js';
import { isLabelled, PCI_DEVICES, type PciFacts } from './pci.js';
import { BLOCK_DEVICES } from './storage/storage.js';
import { listOptional, orUnknown, readLinkName } from './sysfs.js';
import { USB_DEVICES } from './usb.js';

/** `facts` are those of the probe's last reading. The result must be plain data. */
type Sign<Facts = never> = (files: HostFiles, facts: Facts | undefined, demand: Demand) => unknown;

const MODULES = '/proc/modules';
const VOLUME = /^(loop|dm-|rbd|nbd|drbd|ublkb|nvme\d+c)\d/;

const listing = (directory: string) => (files: HostFiles) => listOptional(files, directory);
const modules: Sign = (files) => files.exists(MODULES) && files.read(MODULES)?.match(/^\S+/gm);
const memoryTotal: Sign = (files) => files.read('/proc/meminfo')?.match(/^MemTotal:.*/m)?.[0];
const miscDevices = listing('/sys/class/misc');

/** A report alone is no reason to look at the chipset's many devices each time that a pod starts. */
const pciDrivers: Sign<PciFacts> = (files, facts, demand) => {
  const isForRules = demand.reads('devices.driver');
  return (facts?.devices ?? [])
    .filter((device) => device.driver !== null && (isForRules || isLabelled(device)))
    .map(({ address }) => readLinkName(files, `${PCI_DEVICES}/${address}/driver`));
};

const gpuDrivers: Sign<GpuFacts> = (files, facts) =>
  (facts?.devices ?? []).map(({ address }) => readBinding(files, address));

const interfaces: Sign<NetworkFacts> = (files, facts) => {
  const virtual = listVirtual(files);
  return files.list(INTERFACES)?.filter((name) => {
    const sort = hasPodName(name) ? undefined : sortOf(files, name, virtual);
    return (
      sort === 'physical' || (sort === 'virtual' && facts?.virtualLinks && readKind(files, name))
    );
  });
};

const SIGNS: Readonly<Record<string, Sign[]>> = {
  cpu: [(files) => files.readValue('/sys/devices/system/cpu/online')],
  memory: [memoryTotal, listing('/sys/bus/nd/devices'), listing('/sys/bus/dax/devices')],
  numa: [listing('/sys/devices/system/node')],
  pci: [modules, listing(PCI_DEVICES), pciDrivers],
  gpu: [gpuDrivers, listing(PLATFORM_DEVICES)],
  usb: [listing(USB_DEVICES)],
  network: [interfaces, (files) => listOptional(files, RDMA_DEVICES).length > 0],
  storage: [(files) => files.list(BLOCK_DEVICES)?.filter((name) => !VOLUME.test(name))],
  platform: [miscDevices, listing('/sys/class/iommu')],
  security: [modules, miscDevices, listing('/sys/class/tpm')],
  modules: [modules],
  sysctl: [modules],
};

export const hasSign = (probe: string) => Object.hasOwn(SIGNS, probe);

/** Gives a function that reads one probe's sign. What several probes share is read once. */
export function signReader(files: HostFiles) {
  const seen = new Map<Sign, unknown>();
  return (probe: string, facts: object | undefined, demand: Demand): string =>
    JSON.stringify(
      SIGNS[probe]?.map((sign) => {
        if (!seen.has(sign))
          seen.set(
            sign,
            orUnknown(() => sign(files, facts as undefined, demand)),
          );
        return seen.get(sign);
      }),
    );
}
