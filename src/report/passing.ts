// What comes and goes with pods, volumes and jobs. It is no change to the host.
import { isNetworkFunction } from '../probes/network-functions.js';
import type { Link } from '../probes/network/network.js';
import { isCloudAdapter, type PciDevice } from '../probes/pci.js';
import type { Disk } from '../probes/storage/storage.js';

// An EBS volume and a virtio disk are each a PCI device.
const VOLUME_CONTROLLER = /^(1d0f:8061|1af4:(1001|1042))$/;
// What systemd-run and containers' health checks start, and a unit for each connection or crash.
const TRANSIENT_UNIT = /^run-[a-z]?[\da-f]+(-|$)|^[\da-f]{32,}|@\d+(-|$)|^user-runtime-dir@/;

export function isPassingDevice(device: PciDevice): boolean {
  return (
    Boolean(device.virtualFunction) ||
    isNetworkFunction(device) ||
    isCloudAdapter(device) ||
    VOLUME_CONTROLLER.test(`${device.vendor}:${device.device}`)
  );
}

/** Nothing tells a guest's own virtual disk from a pod's volume. */
export function isPassingDisk({ local }: Disk): boolean {
  return !local;
}

/** Clouds attach these for pods, and take a guest's virtual function away for maintenance. */
export function isPassingLink({ driver }: Link): boolean {
  return /^(ena|gve|virtio_net|mana|iavf|ixgbevf)$/.test(driver ?? '');
}

export function isPassingService(name: string): boolean {
  return TRANSIENT_UNIT.test(name);
}
