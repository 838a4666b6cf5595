import type { HostFiles } from '../../host/files.js';
import { UNIT_STATES } from '../services.js';
import { orUnknown } from '../sysfs.js';

/** A unit may write the config itself as it starts. */
const STARTING_MS = 10_000;

/** Whether one of the files was written after a running service started. */
export function awaitsRestart(
  files: HostFiles,
  service: string,
  paths: readonly string[],
): boolean {
  // systemd makes this link at each start.
  const startedAt = orUnknown(() => files.modifiedAt(`${UNIT_STATES}/invocation:${service}`));
  if (!startedAt) return false;
  return paths.some(
    (path) => (files.modifiedAt(files.realPath(path)) ?? 0) > startedAt + STARTING_MS,
  );
}
