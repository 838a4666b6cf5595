// A GPU that falls off the bus usually stays listed, with the ids that the kernel saved at boot.
// Only its configuration space is read from the device itself, and any user may read the header.
import type { HostFiles } from '../../host/files.js';
import { PCI_DEVICES } from '../pci.js';

const MAX_CONFIG_BYTES = 4096;
// Not the vendor id at the start, which a hypervisor answers for a guest.
const REVISION_AND_CLASS = 8;
const NO_ANSWER = 0xffff_ffff;

/** Reading wakes a device that is suspended. Undefined for a device that is not on PCI. */
export function isUnresponsive(files: HostFiles, address: string): boolean | undefined {
  const header = files.readBytes(`${PCI_DEVICES}/${address}/config`, MAX_CONFIG_BYTES);
  return header && header.readUInt32LE(REVISION_AND_CLASS) === NO_ANSWER;
}
