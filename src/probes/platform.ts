import type { HostFiles } from '../host/files.js';
import type { Probe } from './probe.js';
import { ifTrue, isOn, listInSys, readFacts, requireSys } from './sysfs.js';

interface PlatformFacts {
  cgroupVersion: number | null;
  btf: boolean | null;
  realtime: boolean | null;
  kvm: boolean | null;
  iommu: boolean | null;
}

export const platform: Probe<PlatformFacts> = {
  name: 'platform',
  doc: 'What the running kernel offers. The agent reads `/sys` and `/proc/sys/kernel/version`.',
  facts: {
    cgroupVersion: ['int', 'The cgroup version, 1 or 2. Hybrid mode counts as 1'],
    btf: ['bool', 'The kernel has BTF type information'],
    realtime: ['bool', 'The kernel is built with `PREEMPT_RT`'],
    kvm: ['bool', 'KVM is loaded'],
    iommu: ['bool', 'An IOMMU is in use'],
  },
  labels: [
    {
      key: 'cgroup.version',
      example: '2',
      doc: 'The cgroup version, 1 or 2. Hybrid mode counts as 1',
      fact: 'cgroupVersion',
    },
    {
      key: 'kernel.btf',
      example: 'true',
      doc: 'The kernel has BTF, which portable eBPF programs need',
      fact: 'btf',
      value: (f) => ifTrue(f.btf),
    },
    {
      key: 'kernel.realtime',
      example: 'true',
      doc: 'The kernel is built with `PREEMPT_RT`',
      fact: 'realtime',
      value: (f) => ifTrue(f.realtime),
    },
    {
      key: 'kvm',
      example: 'true',
      doc: 'The host can run virtual machines with KVM',
      fact: 'kvm',
      value: (f) => ifTrue(f.kvm),
    },
    {
      key: 'iommu',
      example: 'true',
      doc: 'An IOMMU is in use',
      fact: 'iommu',
      value: (f) => ifTrue(f.iommu),
    },
  ],
  read({ host: { files }, remember }) {
    requireSys(files);
    return readFacts(files, {
      cgroupVersion: () => readCgroupVersion(files),
      btf: () => remember('btf', () => files.has('/sys/kernel/btf/vmlinux')),
      realtime: () => remember('realtime', () => isRealtime(files)),
      kvm: () => files.has('/sys/class/misc/kvm'),
      iommu: () => listInSys(files, '/sys/class/iommu').length > 0,
    });
  },
};

/** Empty where /sys was mounted without what is mounted below it. */
function readCgroupVersion(files: HostFiles): number | null {
  const entries = listInSys(files, '/sys/fs/cgroup');
  if (entries.length === 0) return null;
  return entries.includes('cgroup.controllers') ? 2 : 1;
}

function isRealtime(files: HostFiles): boolean | null {
  // Vendors' kernels have the switch.
  if (isOn(files, '/sys/kernel/realtime')) return true;
  const build = files.readValue('/proc/sys/kernel/version');
  return build ? /\bPREEMPT[_ ]RT\b/.test(build) : null;
}
