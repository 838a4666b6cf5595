// https://man7.org/linux/man-pages/man5/proc_pid_mountinfo.5.html
import path from 'node:path';

export interface MountOrigin {
  /** Where the mount that holds the path is. */
  point: string;
  /** The file system and the path within it, which are the same from every mount namespace. */
  identity: string;
}

/** For a path that has no links in it. */
export function mountOrigin(mountinfo: string, file: string): MountOrigin | undefined {
  let found: MountOrigin | undefined;
  for (const line of mountinfo.split('\n')) {
    const [, , device, root = '', point] = line.split(' ', 5).map(unescapeMountField);
    const holds = point && (point === '/' || file === point || file.startsWith(`${point}/`));
    // A later mount covers an earlier one at the same place.
    if (holds && point.length >= (found?.point.length ?? 0))
      found = { point, identity: `${device} ${path.join(root, file.slice(point.length))}` };
  }
  return found;
}

export function unescapeMountField(field: string): string {
  return field.replaceAll(/\\([0-7]{3})/g, (_, octal: string) =>
    String.fromCharCode(parseInt(octal, 8)),
  );
}
