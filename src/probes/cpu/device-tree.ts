// https://docs.kernel.org/devicetree/usage-model.html
import type { HostFiles } from '../../host/files.js';

// The second is a link to the first, and captures often have it alone.
const ROOTS = ['/sys/firmware/devicetree/base', '/proc/device-tree'];
const MAX_PROPERTY_BYTES = 4096;

export function hasInDeviceTree(files: HostFiles, entry: string): boolean {
  return locate(files, entry) !== undefined;
}

/** A property's strings, each of which ends with a NUL. */
export function readDeviceTree(files: HostFiles, property: string): string[] | undefined {
  const file = locate(files, property);
  const strings =
    file === undefined ? undefined : files.read(file, MAX_PROPERTY_BYTES)?.split('\0');
  return strings?.map((text) => text.trim()).filter(Boolean);
}

function locate(files: HostFiles, entry: string): string | undefined {
  // The link is there, leading nowhere, on a machine that could have a tree and has none.
  const root = ROOTS.find((each) => files.exists(each));
  return root && files.exists(`${root}/${entry}`) ? `${root}/${entry}` : undefined;
}
