import type { HostFiles } from '../../host/files.js';

export interface Sysinfo {
  manufacturer: string | undefined;
  machineType: string | undefined;
  /** The innermost hypervisor. A logical partition has none. */
  controlProgram: string | undefined;
}

/** Only s390x has this file. Its other fields include the serial number. */
export function readSysinfo(files: HostFiles): Sysinfo | undefined {
  const text = files.read('/proc/sysinfo');
  if (text === undefined) return undefined;
  const field = (name: string) =>
    new RegExp(`^[ \\t]{0,16}${name}:(.*)`, 'im').exec(text)?.[1]?.trim() || undefined;
  return {
    manufacturer: field('Manufacturer'),
    machineType: field('Type'),
    controlProgram: field('VM00 Control Program'),
  };
}
