// The host's own interfaces that have no device: bonds, VLANs, bridges and tunnels.
import type { HostFiles } from '../../host/files.js';
import { orUnknown, readInteger, readLinkName } from '../sysfs.js';
import { INTERFACES } from './interfaces.js';

// The names that network plugins and hypervisors give to their end of a pod's or a guest's link,
// and to the device that limits a pod's bandwidth.
const POD_NAME =
  /^(veth|vnet\d|macvtap\d|(cali|lxc|eni|azv|gke|tap|bwp|bwcali)[\da-f]{8}|lxc_health$|vlan\.eth\.\d|[\da-f]{15}$|[\da-f]{12}_h$)/;
const ETHERNET = 1;
// The first is the host's table, also in a pod. Only root may read them.
const VLAN_TABLES = ['/proc/1/net/vlan/config', '/proc/net/vlan/config'];

export const hasPodName = (name: string) => POD_NAME.test(name);

/** Undefined for a pod's interface. */
export function readKind(files: HostFiles, name: string): string | undefined {
  if (hasPodName(name)) return undefined;
  if (name === 'lo') return 'loopback';
  const path = `${INTERFACES}/${name}`;
  const type = /^DEVTYPE=(\w+)/m.exec(files.readValue(`${path}/uevent`) ?? '')?.[1];
  if (type) return type;
  const entries = files.list(path) ?? [];
  if (entries.includes('bonding')) return 'bond';
  if (entries.includes('bridge')) return 'bridge';
  if (entries.includes('tun_flags')) return 'tun';
  const isStacked = entries.some((entry) => entry.startsWith('lower_'));
  return !isStacked && hasPeer(files, path) ? undefined : 'other';
}

/** One end of a veth or netkit pair gives the other end's index as its link. */
function hasPeer(files: HostFiles, path: string): boolean {
  const [link, index, type = ETHERNET] = ['iflink', 'ifindex', 'type'].map((file) =>
    readInteger(files, `${path}/${file}`),
  );
  return type === ETHERNET && Boolean(link && index) && link !== index;
}

/** The interfaces directly below one: a bond's or a bridge's ports, or a VLAN's parent. */
export function readMembers(files: HostFiles, name: string): string[] {
  const path = `${INTERFACES}/${name}`;
  const lower = (files.list(path) ?? []).flatMap((entry) => /^lower_(.+)/.exec(entry)?.[1] ?? []);
  const bonded = files.readValue(`${path}/bonding/slaves`)?.match(/\S+/g) ?? [];
  return [...new Set([...lower, ...bonded])].toSorted();
}

export const readMaster = (files: HostFiles, path: string) => readLinkName(files, `${path}/master`);

/** /sys lacks the id. A name such as `vlan20` need not hold it either. */
export function readVlanId(files: HostFiles, name: string): number | null {
  const listed = VLAN_TABLES.flatMap((file) => orUnknown(() => files.read(file))?.split('\n') ?? [])
    .map((line) => line.split('|').map((cell) => cell.trim()))
    .find(([first]) => first === name)?.[1];
  const id = Number(listed);
  return Number.isInteger(id) ? id : null;
}
