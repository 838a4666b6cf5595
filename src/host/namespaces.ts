// https://man7.org/linux/man-pages/man7/namespaces.7.html
import fs from 'node:fs';
import type { HostFiles } from './files.js';

/** The kernel's first namespaces have fixed numbers, apart from the network's. */
const FIRST = { ipc: 0xefffffff, uts: 0xeffffffe, user: 0xeffffffd, pid: 0xeffffffc };

export type Namespace = keyof typeof FIRST | 'net';

/** Whether this process is surely in the same namespace as the host's first process. */
export function sharesNamespaceWithInit(files: HostFiles, namespace: Namespace): boolean {
  // Anyone may look at these files, and each network namespace has its own.
  if (namespace === 'net')
    return files.inode('/proc/1/net/dev') === fs.statSync('/proc/self/net/dev').ino;
  const own = fs.readlinkSync(`/proc/self/ns/${namespace}`);
  try {
    return files.readLink(`/proc/1/ns/${namespace}`) === own;
  } catch {
    // Only a privileged process may read another's links.
    return own === `${namespace}:[${FIRST[namespace]}]`;
  }
}
