import type { HostFileError, HostFiles } from '../host/files.js';

export const DMI = '/sys/class/dmi/id';

/** Under a readable /sys, a missing directory is evidence that the host has no such thing. */
export function listInSys(files: HostFiles, directory: string): string[] {
  const entries = files.list(directory);
  if (!entries) requireSys(files);
  return entries ?? [];
}

export function requireSys(files: HostFiles): void {
  if (!files.about('/sys', () => files.list('/sys'))?.length)
    throw new Error('/sys is missing or empty');
}

/** A field of the firmware's DMI table: "" if it has none, and null if we cannot tell. */
export function readDmi(files: HostFiles, field: string): string | null {
  const file = `${DMI}/${field}`;
  const value = files.readValue(file);
  // An asset tag is private, so the evidence names its file and does not quote it.
  if (field.endsWith('asset_tag')) files.evidence?.note(file, file);
  // The kernel ends even a blank field with a newline, so a file of no bytes is not the kernel's.
  return value === '' && files.stat(file)?.size === 0 ? null : (value ?? '');
}

/** Reads each fact in turn, as the subject of its own evidence. One that is denied is unknown. */
export function readFacts<Facts>(
  files: HostFiles,
  readers: { [Name in keyof Facts]: () => Facts[Name] },
): { [Name in keyof Facts]: Facts[Name] | null } {
  const facts = Object.entries<() => unknown>(readers).map(([name, read]) => [
    name,
    files.about(name, () => unlessDenied(read)),
  ]);
  return Object.fromEntries(facts) as Facts;
}

/** Reads each device of a directory. One that is unplugged meanwhile is left out. */
export function readDevices<Device>(
  files: HostFiles,
  directory: string,
  read: (path: string, name: string) => Device | undefined,
): Device[] {
  const names = listInSys(files, directory);
  // The kernel removes a device's link before the device, so this is a tree with parts missing.
  const isBroken = (name: string) =>
    !files.exists(`${directory}/${name}`) && files.inode(`${directory}/${name}`) !== undefined;
  if (names.length > 0 && files.about('links', () => names.every(isBroken)))
    throw new Error(`every device in ${directory} is a link to nothing`);

  return names.flatMap((name) => {
    const path = `${directory}/${name}`;
    try {
      return files.about(name, () => read(path, name)) ?? [];
    } catch (error) {
      if ((error as HostFileError).code === 'ENODEV' || !files.exists(path)) return [];
      throw error;
    }
  });
}

export function readInteger(files: HostFiles, file: string): number | undefined {
  const text = files.readValue(file);
  if (text === undefined) return undefined;
  if (!/^-?\d{1,15}$/.test(text)) throw new Error(`${file} does not hold a number`);
  return Number(text);
}

/** Most devices lack an optional file, and asking is far cheaper than failing to open it. */
export function readOptionalInteger(files: HostFiles, file: string): number | undefined {
  return files.inode(file) === undefined ? undefined : readInteger(files, file);
}

/** For a folder that most hosts lack. */
export function listOptional(files: HostFiles, directory: string): string[] {
  return (files.exists(directory) && files.list(directory)) || [];
}

/** The name of what a link such as `driver` leads to. */
export function readLinkName(files: HostFiles, link: string): string | undefined {
  if (files.inode(link) === undefined) return undefined;
  return unlessInvalid(() => files.readLink(link))?.match(/[^/]+(?=\/*$)/)?.[0];
}

/** EINVAL is the kernel's answer where there is no value, as for the speed of a link that is down. */
export function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as HostFileError).code === 'EINVAL') return undefined;
    throw error;
  }
}

/** An id of exactly so many hex digits, in lower case and without 0x. */
export function readHex(files: HostFiles, file: string, digits: number): string | undefined {
  const id = files.readValue(file)?.toLowerCase().replace(/^0x/, '');
  if (id === undefined || (id.length === digits && /^[\da-f]+$/.test(id))) return id;
  throw new Error(`${file} does not hold an id of ${digits} hex digits`);
}

export function requireHex(files: HostFiles, file: string, digits: number): string {
  const id = readHex(files, file, digits);
  if (id === undefined) throw new Error(`${file} is missing`);
  return id;
}

/** Kernel switches read as 1 or Y. A missing one is off. */
export function isOn(files: HostFiles, file: string): boolean {
  const text = files.readValue(file) ?? '0';
  if (!/^[01yn]$/i.test(text)) throw new Error(`${file} is neither on nor off`);
  return /[1y]/i.test(text);
}

/** Security modules deny even world-readable files. That makes one fact unknown, and is no fault. */
export function unlessDenied<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (['EACCES', 'EPERM'].includes((error as HostFileError).code ?? '')) return null;
    throw error;
  }
}

/** For a side question, whose trouble must not fail the source that asks it. */
export function orUnknown<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** A detail that only rules read. It is unknown if it is not wanted, or cannot be read. */
export function ifWanted<T>(isWanted: boolean, read: () => T): T | null {
  return isWanted ? orUnknown(read) : null;
}

/** The value of a label that is there only when true, and held when unknown. */
export function ifTrue(fact: boolean | null): true | null | undefined {
  return fact === false ? undefined : fact;
}
