import type { HostFileError } from '../host/files.js';
import type { Host } from '../host/host.js';
import { UnavailableError, type Probe } from './probe.js';
import { orUnknown } from './sysfs.js';

const MAX_PATH_LENGTH = 4096;

export interface PathFacts {
  found: string[];
  missing: string[];
}

export const paths: Probe<PathFacts> = {
  name: 'paths',
  doc: 'The paths that your rules test, as in `pathExists("/opt/vendor/tool")`. A path that is in neither list is unknown, for example because that part of the host is not mounted.',
  facts: {
    found: ['list', 'The paths that exist'],
    missing: ['list', 'The paths that do not exist'],
  },
  labels: [],
  readsAnyPath: true,
  read({ host, demand }) {
    const named = demand.namedUnder('found').toSorted();
    if (named.length > 0 && host.isOwnContainer)
      throw new UnavailableError(
        "a pod's own files are its image's: mount the host and pass --host-root",
      );
    const answers = named.map((file) => orUnknown(() => exists(host, file)));
    return {
      found: named.filter((_, index) => answers[index] === true),
      missing: named.filter((_, index) => answers[index] === false),
    };
  },
};

/** True if it exists, undefined if it does not, and null if it was not looked for or cannot be seen. */
export function pathIn({ found, missing }: PathFacts, file: string) {
  if (found?.includes(file)) return true;
  return missing?.includes(file) ? undefined : null;
}

export function requireHostPath(file: string): void {
  if (!file.startsWith('/') || file.length > MAX_PATH_LENGTH || /\p{Cc}/u.test(file))
    throw new Error(
      `${JSON.stringify(file.slice(0, 60))} is not a full path, as "/opt/vendor/tool" is`,
    );
}

function exists(host: Host, file: string): boolean | null {
  try {
    if (host.files.exists(file)) return true;
  } catch (error) {
    // A file stands where the path needs a folder.
    if ((error as HostFileError).code === 'ENOTDIR') return false;
    throw error;
  }
  host.files.refuseBrokenLink(file);
  return host.canSee(file) && !host.isOnAnotherMount(file) ? false : null;
}
