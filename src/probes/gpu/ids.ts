export interface CardIds {
  device: string;
  subsystemDevice?: string;
}

/**
 * `list` has device ids with spaces between them. After a slash, an id may be narrowed to one
 * subsystem device id or a range of them, as in `25b6/159d-160b`.
 */
export function isListed(list: string, { device, subsystemDevice = '' }: CardIds): boolean {
  return list.split(/\s+/).some((entry) => {
    const [id, first, last = first] = entry.split(/[/-]/);
    if (id !== device) return false;
    return !first || !last || (subsystemDevice >= first && subsystemDevice <= last);
  });
}
