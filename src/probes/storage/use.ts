// Whether the host has a use for a disk.
import type { HostFiles } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { orUnknown } from '../sysfs.js';

const BTRFS = '/sys/fs/btrfs';

/** Gives a function that answers for one disk, by its name, and null if it cannot tell. */
export function useReader(host: Host): (name: string) => boolean | null {
  const { files } = host;
  const mounted = readMounted(host);
  const taken = new Set([
    ...(mounted ?? []),
    ...(files.read('/proc/swaps')?.match(/^\/dev\/\S+/gm) ?? []),
    ...readBtrfsMembers(files),
  ]);
  return (name) => {
    const path = `/sys/block/${name}`;
    const isUsed =
      taken.has(`/dev/${name}`) ||
      taken.has(files.readValue(`${path}/dev`) ?? name) ||
      Boolean(files.list(`${path}/holders`)?.length) ||
      (files.list(path) ?? []).some((entry) => entry.startsWith(name));
    return isUsed || (mounted ? false : null);
  };
}

/** The numbers and paths of the mounted devices. A pod's own table says nothing of the host. */
function readMounted(host: Host): string[] | undefined {
  if (host.isOwnContainer) return undefined;
  const sharesMounts = host.isOwnRoot || !host.isRunningMachine;
  const tables = ['1/mountinfo', '1/mounts', ...(sharesMounts ? ['self/mountinfo', 'mounts'] : [])];
  for (const table of tables) {
    const text = orUnknown(() => host.files.read(`/proc/${table}`));
    // In mountinfo, the number is the third field, and the path follows " - " and the type.
    if (text) return text.match(/(?<=^\d+ \d+ )\d+:\d+|(?<=^| - \S+ )\/dev\/\S+/gm) ?? [];
  }
  return undefined;
}

/** The mount table names only one disk of a file system that has several. */
function readBtrfsMembers(files: HostFiles): string[] {
  return (files.list(BTRFS) ?? [])
    .flatMap((id) => files.list(`${BTRFS}/${id}/devices`) ?? [])
    .map((name) => `/dev/${name}`);
}
