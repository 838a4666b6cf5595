import type { Host } from '../../host/host.js';
import { orUnknown } from '../sysfs.js';
import type { RuntimeConfig } from './config.js';
import { readServicePath } from './service-path.js';

const USUAL_PATH = ['/usr/bin', '/usr/local/bin'];
// A pod lacks these two, but they are links into /usr.
const ROOT_PATH = ['/bin', '/sbin'];
const OTHER_PATH = [
  '/usr/sbin',
  '/usr/local/sbin',
  ...ROOT_PATH,
  '/opt/bin',
  // containerd adds this one to its own PATH.
  '/opt/containerd/bin',
  '/home/kubernetes/bin',
];

/**
 * For each handler that can be judged, the program it lacks, or undefined if it lacks none. The
 * daemon's PATH is known only where its unit sets it, so "not found" counts only where the default
 * handler's program is found.
 */
export function checkBinaries(host: Host, config: RuntimeConfig, platformPath: readonly string[]) {
  const directories = [...USUAL_PATH, ...platformPath, ...OTHER_PATH];
  let service: { path: string[] | null } | undefined;
  const isFound = (binary: string): boolean | undefined => {
    const isPath = binary.includes('/');
    const places = isPath ? [binary] : directories.map((directory) => `${directory}/${binary}`);
    try {
      if (places.some((place) => host.files.exists(place))) return true;
      const servicePath = isPath
        ? []
        : (service ??= { path: orUnknown(() => readServicePath(host)) }).path;
      if (!servicePath) return undefined;
      const onServicePath = servicePath
        .filter((directory) => !ROOT_PATH.includes(directory))
        .map((directory) => `${directory}/${binary}`);
      if (onServicePath.some((place) => host.files.exists(place))) return true;
      if (!onServicePath.every((place) => host.canSee(place))) return undefined;
      const needed = isPath ? places : places.slice(0, USUAL_PATH.length + platformPath.length);
      return needed.some((place) => host.isOutsideMounts(place)) ? undefined : false;
    } catch {
      return undefined;
    }
  };

  const lacking = new Map<string, string | undefined>();
  const [anchor] = config.handlers.get(config.defaultHandler ?? '') ?? [];
  if (!anchor || !isFound(anchor)) return lacking;
  for (const [name, binaries] of config.handlers) {
    // The default handler runs every ordinary pod on the node.
    const found = name === config.defaultHandler ? [] : binaries.map(isFound);
    if (found.includes(false) || !found.includes(undefined))
      lacking.set(name, binaries[found.indexOf(false)]);
  }
  return lacking;
}

/** Whether a program that was not found could lie in a part of the host root that is missing. */
export function mayBeHidden(host: Host, binary: string): boolean {
  const places = binary.includes('/') ? [binary] : USUAL_PATH.map((each) => `${each}/${binary}`);
  return !places.every((place) => host.canSee(place));
}
