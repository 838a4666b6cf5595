// https://man7.org/linux/man-pages/man5/proc_pid_mounts.5.html
import fs from 'node:fs';
import path from 'node:path';
import { unescapeMountField } from './mount-origin.js';

const TABLE = '/proc/self/mounts';
// A server or a daemon answers for these, and may never do so.
const REMOTE_TYPE =
  /^[^ \n]* [^ \n]+ (fuse(?!ctl)[^ ]*|nfs4?|cifs|smb3|9p|virtiofs|ceph|afs|lustre|beegfs|gpfs|autofs|vboxsf|gfs2|ocfs2) /;
const ANY_REMOTE = new RegExp(REMOTE_TYPE, 'm');

/** Reading it never waits for a mount. */
export function readMountTable(): string {
  return fs.existsSync(TABLE) ? fs.readFileSync(TABLE, 'utf8') : '';
}

/** This process's mounts, by mount point, and whether each is remote. */
export class Mounts {
  readonly #isRemote = new Map<string, boolean>();

  /** Undefined if none is remote, as on most hosts. */
  static read(table = readMountTable()): Mounts | undefined {
    return ANY_REMOTE.test(table) ? new Mounts(table) : undefined;
  }

  constructor(table: string) {
    // A later mount covers an earlier one at the same place.
    for (const line of table.split('\n')) {
      const point = unescapeMountField(line.split(' ', 2)[1] ?? '');
      if (!point) continue;
      const isRemote = REMOTE_TYPE.test(line);
      if (isRemote) this.#forgetBelow(point);
      this.#isRemote.set(point, isRemote);
    }
  }

  /** The table still lists the mounts that a later one hides, but their paths now lead into that one. */
  #forgetBelow(point: string): void {
    const folder = `${point}/`;
    for (const earlier of this.#isRemote.keys())
      if (earlier.startsWith(folder)) this.#isRemote.delete(earlier);
  }

  /**
   * The remote mount that holds a path which has no links in it, if one does. The root never
   * counts, as with fuse-overlayfs: starting a reader from it would block too.
   */
  remoteHolding(file: string): string | undefined {
    for (let point = path.resolve(file); point !== '/'; point = path.dirname(point)) {
      const isRemote = this.#isRemote.get(point);
      if (isRemote !== undefined) return isRemote ? point : undefined;
    }
    return undefined;
  }
}
