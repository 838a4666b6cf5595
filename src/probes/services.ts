// https://systemd.io/CGROUP_DELEGATION/
import type { HostFiles } from '../host/files.js';
import type { Host } from '../host/host.js';
import { UnavailableError, type Probe } from './probe.js';
import { orUnknown } from './sysfs.js';

const CGROUPS = '/sys/fs/cgroup';
/** Where systemd keeps its tree under cgroup v2, in hybrid mode and under v1. */
const TREES = [CGROUPS, `${CGROUPS}/unified`, `${CGROUPS}/systemd`];
export const UNIT_STATES = '/run/systemd/units';
const OF_PODS_OR_USERS = /^user\.slice$|kubepods/;
const MAX_DEPTH = 8;
const MAX_PROCESSES = 32_768;

export interface ServiceFacts {
  running: string[];
}

export const services: Probe<ServiceFacts> = {
  name: 'services',
  doc: `The services that systemd runs. The agent reads systemd's control groups in \`${CGROUPS}\`. On a host without systemd, this probe is \`unavailable\`.`,
  facts: {
    running: ['list', 'The names of the system services that are running, without `.service`'],
  },
  labels: [],
  read({ host }) {
    const { files } = host;
    if (host.isOwnContainer)
      throw new UnavailableError(
        "a pod's own control groups hold no services: mount the host and pass --host-root",
      );
    const tree = TREES.find((each) => files.exists(`${each}/system.slice`));
    if (!tree) throw new UnavailableError(`${CGROUPS} has no system.slice, which systemd makes`);
    const units = withoutStopped(
      files,
      running(host, tree, servicesUnder(files, tree, '', 0)).map(unitOf),
    );
    return {
      running: [...new Set(units)].map((unit) => unit.replace(/\.service$/, '')).toSorted(),
    };
  },
};

/** A stopped service can leave processes behind. Only systemd's own records show that. */
function withoutStopped(files: HostFiles, units: string[]): string[] {
  const states = new Set(orUnknown(() => files.list(UNIT_STATES)));
  return states.size > 0 ? units.filter((unit) => states.has(`invocation:${unit}`)) : units;
}

/** Each service's group, by its path in the tree. It looks into no pod, container or login session. */
function servicesUnder(files: HostFiles, tree: string, slice: string, depth: number): string[] {
  return (files.list(tree + slice) ?? []).flatMap((name) => {
    if (name.endsWith('.service')) return `${slice}/${name}`;
    const mayHoldServices = name.endsWith('.slice') && !OF_PODS_OR_USERS.test(name);
    return mayHoldServices && depth < MAX_DEPTH
      ? servicesUnder(files, tree, `${slice}/${name}`, depth + 1)
      : [];
  });
}

/** A service that has exited can leave its group behind. */
function running(host: Host, tree: string, groups: string[]): string[] {
  const { files } = host;
  const read = (group: string) => readInGroup(files, `${tree}${group}/cgroup.events`) ?? '';
  const states = groups.map((group) => /^populated ([01])/m.exec(read(group))?.[1]);
  if (states.some(Boolean)) return groups.filter((_, index) => states[index] === '1');

  // Version 1 lists only the processes that we can see, so a pod finds every group empty.
  if (host.isInHostNamespace('pid')) {
    const listed = groups.filter((group) => listsProcess(files, tree + group, 0));
    if (listed.length > 0) return listed;
  }
  let withProcesses: ReadonlySet<string> | undefined;
  return groups.filter((group) => {
    const tasks = readInGroup(files, `${CGROUPS}/pids${group}/pids.current`);
    if (tasks !== undefined) return Number(tasks) > 0;
    return (withProcesses ??= unitsOfProcesses(files)).has(unitOf(group));
  });
}

function listsProcess(files: HostFiles, group: string, depth: number): boolean {
  if (readInGroup(files, `${group}/cgroup.procs`)?.trim()) return true;
  // A service may keep its processes in groups of its own.
  const inside = depth < MAX_DEPTH ? (files.list(group) ?? []) : [];
  return inside.some(
    (name) =>
      !name.startsWith('cgroup.') &&
      !OF_PODS_OR_USERS.test(name) &&
      files.stat(`${group}/${name}`)?.isDirectory &&
      listsProcess(files, `${group}/${name}`, depth + 1),
  );
}

/** The last resort, for a service whose tasks the kernel does not count. */
function unitsOfProcesses(files: HostFiles): Set<string> {
  if (!orUnknown(() => files.read('/proc/1/cgroup')))
    throw new UnavailableError("the host's processes are hidden, and cgroup v1 does not list them");
  const processes = (files.list('/proc') ?? []).filter((name) => /^\d+$/.test(name));
  if (processes.length > MAX_PROCESSES)
    throw new Error(`/proc has more than ${MAX_PROCESSES} processes`);
  return new Set(
    processes.flatMap((id) => {
      // The path starts from our own group, as in /../../system.slice/iscsid.service.
      const text = orUnknown(() => files.read(`/proc/${id}/cgroup`));
      const names = /^\d+:name=systemd:(.*)/m.exec(text ?? '')?.[1]?.split('/') ?? [];
      const service = names.find((name) => name.endsWith('.service'));
      return service && !names.includes('user.slice') ? unitOf(service) : [];
    }),
  );
}

/** Undefined also if the group goes while it is read. */
function readInGroup(files: HostFiles, file: string): string | undefined {
  try {
    return files.read(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENODEV') return undefined;
    throw error;
  }
}

/** systemd puts _ before a name that could be taken for one of the kernel's files. */
function unitOf(group: string): string {
  return group.slice(group.lastIndexOf('/') + 1).replace(/^_/, '');
}
