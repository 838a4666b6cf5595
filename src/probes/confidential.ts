// What the host offers to confidential guests and enclaves, for the probe `security`.
import type { HostFiles } from '../host/files.js';
import { parseCpuInfo } from './cpu/cpuinfo.js';
import { listNumaNodes } from './cpu/topology.js';
import type { ProbeInput } from './probe.js';
import { ifWanted, isOn, readInteger } from './sysfs.js';

const CGROUP = '/sys/fs/cgroup';
// Where the misc controller is under cgroup version 2, version 1 and both.
const CAPACITY_FILES = ['', '/misc', '/unified'].map((at) => `${CGROUP}${at}/misc.capacity`);
// The driver appears only where the processor and the firmware both allow it.
const SGX_DEVICE = '/sys/class/misc/sgx_enclave';

/**
 * A module's parameter says what was asked for, and some kernels leave it on where the processor or
 * the firmware refuses. So each technology also needs keys, or the processor's flag.
 */
export function confidentialReaders({ host: { files }, demand, remember }: ProbeInput) {
  const switchAt = (file: string) => files.has(file) && isOn(files, file);
  const asksForSev = () => switchAt('/sys/module/kvm_amd/parameters/sev');
  const asksForTdx = () => switchAt('/sys/module/kvm_intel/parameters/tdx');
  const hasFlag = (flag: string) =>
    remember('flags', () => readFlags(files))?.includes(flag) ?? null;
  const onDemand =
    <T>(fact: string, read: () => T) =>
    () =>
      ifWanted(demand.wants(fact), read);

  const offersSev = (kind: string, resource: string) => {
    if (!asksForSev() || !switchAt(`/sys/module/kvm_amd/parameters/${kind}`)) return false;
    const keys = readKeys(files, resource);
    if (typeof keys === 'number') return keys > 0;
    // The secure processor's driver makes the device.
    return (files.has('/sys/class/misc/sev') || files.has('/dev/sev')) && hasFlag(kind);
  };
  const keysOf = (isAskedFor: boolean, resource: string) =>
    isAskedFor ? readKeys(files, resource) : undefined;

  return {
    sev: () => offersSev('sev', 'sev'),
    sevEs: () => offersSev('sev_es', 'sev_es'),
    sevSnp: () => offersSev('sev_snp', 'sev_es'),
    // Some vendors' kernels have TDX and do not count its keys.
    tdx: () => asksForTdx() && (Boolean(readKeys(files, 'tdx')) || hasFlag('tdx_host_platform')),
    sgx: () => files.has(SGX_DEVICE),
    sevKeys: onDemand('sevKeys', () => keysOf(asksForSev(), 'sev')),
    sevEsKeys: onDemand('sevEsKeys', () => keysOf(asksForSev(), 'sev_es')),
    tdxKeys: onDemand('tdxKeys', () => keysOf(asksForTdx(), 'tdx')),
    sgxBytes: onDemand('sgxBytes', () => readSgxBytes(files)),
    secureExecution: onDemand('secureExecution', () => switchAt('/sys/firmware/uv/prot_virt_host')),
  };
}

/** Undefined if the kernel counts no keys, and null if its cgroups are not mounted here. */
function readKeys(files: HostFiles, resource: string): number | null | undefined {
  const file = CAPACITY_FILES.find((each) => files.has(each));
  if (file === undefined) return files.list(CGROUP)?.length ? undefined : null;
  for (const line of files.readValue(file)?.split('\n') ?? []) {
    const [name, count = ''] = line.trim().split(/\s+/);
    if (name?.toLowerCase() !== resource) continue;
    if (!/^\d{1,15}$/.test(count)) throw new Error(`${file} has no number for ${resource}`);
    return Number(count);
  }
  // The kernel leaves out a resource that it has none of.
  return 0;
}

function readFlags(files: HostFiles): string[] | null {
  const line = parseCpuInfo(files.read('/proc/cpuinfo') ?? '').get('flags')?.[0];
  return line?.toLowerCase().split(/\s+/) ?? null;
}

function readSgxBytes(files: HostFiles): number | null | undefined {
  const sizes = listNumaNodes(files).flatMap(
    (node) => readInteger(files, `${node}/x86/sgx_total_bytes`) ?? [],
  );
  if (sizes.length > 0) return sizes.reduce((sum, size) => sum + size);
  return files.has(SGX_DEVICE) ? null : undefined;
}
