import type { HostFiles } from '../../host/files.js';
import { readKernelRelease } from '../kernel.js';
import { orUnknown } from '../sysfs.js';

// The first release with idmapped tmpfs mounts.
const MINIMUM_KERNEL_LEVEL = 6003;

/** Whether a pod with `hostUsers: false` can start. One no settles it; null if we cannot tell. */
export function allowsPodUserNamespaces(files: HostFiles, runtimeAllows: boolean | undefined) {
  const answers = [
    runtimeAllows ?? null,
    orUnknown(() => readKernelRelease(files).level >= MINIMUM_KERNEL_LEVEL),
    orUnknown(() => {
      const limit = files.readValue('/proc/sys/user/max_user_namespaces') ?? '';
      return /^\d+$/.test(limit) ? Number(limit) > 0 : null;
    }),
  ];
  if (answers.includes(false)) return false;
  return answers.includes(null) ? null : true;
}
