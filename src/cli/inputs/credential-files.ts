import os from 'node:os';
import path from 'node:path';
import { Host, OWN_ROOT } from '../../host/host.js';
import { MountDownError, type ReadFile } from '../../kube/credentials.js';
import { messageOf } from '../../model/errors.js';

const MOUNT_FAILURES = ['ETIMEDOUT', 'ENOTCONN', 'ESTALE', 'EHOSTDOWN', 'EIO'];

/**
 * Reads a kubeconfig and the files that it names, so that a network mount cannot block the agent.
 * While such a mount is down, each file's last contents are used.
 */
export function credentialReader(): ReadFile {
  const host = new Host(OWN_ROOT);
  const lastRead = new Map<string, Buffer | undefined>();
  return async (name) => {
    const file = path.resolve(name);
    if (file === os.devNull) return Buffer.alloc(0);
    try {
      const bytes = await host.withoutBlocking(({ files }) =>
        files.exists(file) ? files.readBytes(file) : undefined,
      );
      lastRead.set(file, bytes);
      return bytes;
    } catch (error) {
      if (!MOUNT_FAILURES.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      if (!lastRead.has(file)) throw new MountDownError(messageOf(error));
      return lastRead.get(file);
    }
  };
}
