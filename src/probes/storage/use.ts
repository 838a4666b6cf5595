// Whether the host has a use for a disk.
import type { HostFiles } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { groupBy } from '../../model/collections.js';
import { orUnknown } from '../sysfs.js';

const BTRFS = '/sys/fs/btrfs';
const UDEV_RECORDS = '/run/udev/data';
/** udev has found a file system on the disk, or the mark of a program such as Ceph. */
const SIGNATURE = /^E:ID_FS_(TYPE|AMBIVALENT)=\S/m;
/** Older kernels count a multipath disk's writes only on its paths, such as nvme0c1n1 for nvme0n1. */
const NVME_PATH = /(?<=^nvme\d+)c\d+/;
/** The column of a disk's file `stat`. */
const SECTORS_WRITTEN = 6;

/** Gives a function that answers for one disk, by its name, and null if it cannot tell. */
export function useReader(host: Host): (name: string) => boolean | null {
  const { files } = host;
  const mounted = readMounted(host);
  const taken = new Set([
    ...(mounted ?? []),
    ...(files.read('/proc/swaps')?.match(/^\/dev\/\S+/gm) ?? []),
    ...readBtrfsMembers(files),
  ]);
  const withPaths = groupBy(files.list('/sys/block') ?? [], (name) => name.replace(NVME_PATH, ''));
  let hasUdev: boolean | undefined;
  return (name) => {
    const path = `/sys/block/${name}`;
    const number = files.readValue(`${path}/dev`);
    const folders = (withPaths.get(name) ?? []).map((each) => `/sys/block/${each}`);
    const isUsed =
      taken.has(`/dev/${name}`) ||
      taken.has(number ?? name) ||
      Boolean(files.list(`${path}/holders`)?.length) ||
      (files.list(path) ?? []).some((entry) => entry.startsWith(name)) ||
      // Nothing lists a program that opens the whole disk, but the kernel counts its writes.
      folders.some((folder) => isWrittenSinceBoot(files, folder));
    if (isUsed) return true;
    const record = (number && files.read(`${UDEV_RECORDS}/b${number}`)) ?? '';
    if (SIGNATURE.test(record)) return true;
    const isCounted = folders.some((folder) => files.readValue(`${folder}/queue/iostats`) !== '0');
    const awaitsUdev = !record && (hasUdev ??= Boolean(files.list(UDEV_RECORDS)?.length));
    return mounted && isCounted && !awaitsUdev ? false : null;
  };
}

function isWrittenSinceBoot(files: HostFiles, path: string): boolean {
  return Number(files.readValue(`${path}/stat`)?.split(/\s+/)[SECTORS_WRITTEN]) > 0;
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
