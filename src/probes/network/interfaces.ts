// https://docs.kernel.org/admin-guide/abi-testing.html (sysfs-class-net)
import type { HostFiles } from '../../host/files.js';
import { withoutMacNames } from '../../host/mac-names.js';
import { listInSys, readInteger, unlessInvalid } from '../sysfs.js';

export const INTERFACES = '/sys/class/net';
// What drivers report for "unknown", besides -1.
const NO_SPEED = [2 ** 16 - 1, 2 ** 32 - 1];

/** A busy node has hundreds of virtual interfaces, and one listing rules them all out. */
export function listVirtual(files: HostFiles): ReadonlySet<string> {
  return new Set(listInSys(files, '/sys/devices/virtual/net'));
}

/** `function` is an SR-IOV virtual function. A file such as `bonding_masters` is no interface. */
export function sortOf(files: HostFiles, name: string, virtual: ReadonlySet<string>) {
  const path = `${INTERFACES}/${name}`;
  if (virtual.has(name)) return 'virtual';
  if (!files.stat(path)?.isDirectory) return undefined;
  if (!files.inode(`${path}/device`)) return 'virtual';
  return files.has(`${path}/device/physfn`) ? 'function' : 'physical';
}

/** A name that holds a MAC address identifies the host, so it is a private fact. */
export function unlessPrivate(name: string, isNamed: boolean): string | null {
  return isNamed || withoutMacNames(name) === name ? name : null;
}

export function readSpeed(files: HostFiles, path: string) {
  const text = unlessInvalid(() => files.readValue(`${path}/speed`)) ?? '';
  const reportedSpeed = /^-?\d{1,15}$/.test(text) ? Number(text) : undefined;
  const isKnown = reportedSpeed && reportedSpeed > 0 && !NO_SPEED.includes(reportedSpeed);
  return { speedMbps: isKnown ? reportedSpeed : 0, reportedSpeed };
}

export const readMtu = (files: HostFiles, path: string) => readInteger(files, `${path}/mtu`);
export const readState = (files: HostFiles, path: string) => files.readValue(`${path}/operstate`);
