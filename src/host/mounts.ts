// https://man7.org/linux/man-pages/man5/proc_pid_mounts.5.html
import fs from 'node:fs';
import path from 'node:path';
import { unescapeMountField } from './mount-origin.js';

const TABLE = '/proc/self/mounts';
// A server or a daemon answers for these, and may never do so.
const REMOTE_TYPE =
  /^[^ \n]* [^ \n]+ (fuse(?!ctl)[^ ]*|nfs4?|cifs|smb3|9p|virtiofs|ceph|afs|lustre|beegfs|gpfs|autofs|vboxsf|gfs2|ocfs2) /;
const ANY_REMOTE = new RegExp(REMOTE_TYPE, 'm');

/** This process's mounts, by mount point, and whether each is remote. */
export class Mounts {
  readonly #isRemote = new Map<string, boolean>();

  /** Undefined if none is remote, as on most hosts. Reading the table never waits for a mount. */
  static read(): Mounts | undefined {
    const table = fs.existsSync(TABLE) ? fs.readFileSync(TABLE, 'utf8') : '';
    return ANY_REMOTE.test(table) ? new Mounts(table) : undefined;
  }

  constructor(table: string) {
    // A later mount covers an earlier one at the same place.
    for (const line of table.split('\n')) {
      const point = unescapeMountField(line.split(' ', 2)[1] ?? '');
      if (point) this.#isRemote.set(point, REMOTE_TYPE.test(line));
    }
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
