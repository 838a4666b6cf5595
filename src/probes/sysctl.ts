// https://man7.org/linux/man-pages/man5/sysctl.d.5.html
import type { HostFileError } from '../host/files.js';
import type { Host } from '../host/host.js';
import type { Namespace } from '../host/namespaces.js';
import { readKernelRelease } from './kernel.js';
import type { Probe } from './probe.js';
import { orUnknown } from './sysfs.js';

const DIRECTORY = '/proc/sys';
const MAX_NAME_LENGTH = 256;
const DOTTED_INTERFACE = /^(net\/\w+\/(?:conf|neigh)\/)(.+)(\/[^/]+)$/;
const LEVEL_WITH_PID_MAX_FOR_EACH_NAMESPACE = 6014;

/** The kernel answers for these from the reader's namespace, through whichever /proc it reads. */
const NAMESPACED: [RegExp, Namespace][] = [
  [/^net\//, 'net'],
  [/^(kernel\/(shm|msg|sem|auto_msgmni)|fs\/mqueue\/)/, 'ipc'],
  [/^kernel\/(hostname|domainname)$/, 'uts'],
  [/^(kernel\/(ns_last_pid|cad_pid|pid_max)|vm\/memfd_noexec)$/, 'pid'],
  [/^user\//, 'user'],
];

export interface SysctlFacts {
  values: Record<string, string | null>;
  missing: string[];
}

export const sysctl: Probe<SysctlFacts> = {
  name: 'sysctl',
  doc: `The sysctls that your rules name, as in \`sysctl["net.ipv4.ip_forward"]\`. The agent reads them from \`${DIRECTORY}\`, and reads no others.`,
  facts: {
    values: ['map', 'The text of each sysctl'],
    missing: ['list', 'The named sysctls that the host does not have'],
  },
  labels: [],
  read({ host, demand }) {
    const names = demand.namedUnder('values').toSorted();
    if (names.length > 0 && !host.files.list(DIRECTORY)?.length)
      throw new Error(`${DIRECTORY} is missing or empty`);
    const found = names.map((name) => [name, orUnknown(() => readSysctl(host, name))] as const);
    return {
      values: Object.fromEntries(
        found.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
      ),
      missing: found.filter(([, value]) => value === undefined).map(([name]) => name),
    };
  },
};

/** Undefined if the host lacks it, and null if it was not read or cannot be. */
export function sysctlIn({ values, missing }: SysctlFacts, name: string) {
  if (missing?.includes(name)) return undefined;
  return Object.hasOwn(values ?? {}, name) ? values[name] : null;
}

/** The file below /proc/sys. It throws for a name that no sysctl could have. */
export function sysctlFile(name: string): string {
  const given = name.trim();
  // If the first separator is a dot, a slash stands for a dot within an interface's name.
  const file = /^[^./]*\./.test(given)
    ? given
        .replaceAll(/[./]/g, (separator) => (separator === '.' ? '/' : '.'))
        .replace(DOTTED_INTERFACE, (_, start: string, link: string, end: string) =>
          [start, link.replaceAll('/', '.'), end].join(''),
        )
    : given;
  const isSound =
    file.length <= MAX_NAME_LENGTH &&
    !/[\p{Cc}\s]/u.test(file) &&
    !file.split('/').some((part) => /^\.*$/.test(part));
  if (!isSound)
    throw new Error(
      `${JSON.stringify(name.slice(0, 60))} is not the name of a sysctl, as "net.ipv4.ip_forward" is`,
    );
  return file;
}

function readSysctl(host: Host, name: string): string | undefined | null {
  const [{ files }, relative] = [host, sysctlFile(name)];
  const file = `${DIRECTORY}/${relative}`;
  if (!answersForHost(host, relative)) return null;
  try {
    if (!files.realPath(file).startsWith(`${files.realPath(DIRECTORY)}/`)) return null;
    const info = files.stat(file);
    return info && !info.isDirectory ? files.readValue(file) : undefined;
  } catch (error) {
    if ((error as HostFileError).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

function answersForHost(host: Host, file: string): boolean {
  const [, namespace] = NAMESPACED.find(([pattern]) => pattern.test(file)) ?? [];
  return (
    !namespace ||
    host.isInHostNamespace(namespace) ||
    (file === 'kernel/pid_max' &&
      readKernelRelease(host.files).level < LEVEL_WITH_PID_MAX_FOR_EACH_NAMESPACE)
  );
}
