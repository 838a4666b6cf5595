// Node Feature Discovery's built-in labels, from our facts. Keys are under its domain.
import { valueProblem } from '../model/syntax.js';
import type { CpuFacts } from '../probes/cpu/cpu.js';
import type { KconfigFacts } from '../probes/kconfig.js';
import type { KernelFacts } from '../probes/kernel.js';
import type { MemoryFacts } from '../probes/memory.js';
import type { ModuleFacts } from '../probes/modules.js';
import type { NetworkFacts } from '../probes/network/network.js';
import type { OsFacts } from '../probes/os.js';
import { entryIn } from '../probes/partial-maps.js';
import type { PciFacts } from '../probes/pci.js';
import type { LabelValue } from '../probes/probe.js';
import type { SecurityFacts } from '../probes/security.js';
import type { StorageFacts } from '../probes/storage/storage.js';
import { ifTrue } from '../probes/sysfs.js';
import type { UsbFacts } from '../probes/usb.js';
import { HIDDEN_FLAGS, isX86, nfdCpuFlags } from './cpu-flags.js';

const PCI_FIELDS = {
  class: 'class',
  vendor: 'vendor',
  device: 'device',
  subsystem_vendor: 'subsystemVendor',
  subsystem_device: 'subsystemDevice',
} as const;
const USB_FIELDS = ['class', 'vendor', 'device'] as const;

type PciField = keyof typeof PCI_FIELDS;

/** NFD's defaults, plus the network class, which vendors' operators add. */
export const NFD_DEFAULTS = {
  pciClasses: ['02', '03', '0b40', '12'],
  pciFields: [] as PciField[],
  usbClasses: ['0e', 'ef', 'fe', 'ff'],
  usbFields: [...USB_FIELDS] as string[],
  onlyCpuFlags: [] as string[],
  hiddenCpuFlags: HIDDEN_FLAGS,
  kernelOptions: ['NO_HZ', 'NO_HZ_IDLE', 'NO_HZ_FULL', 'PREEMPT'],
};

export type NfdSettings = typeof NFD_DEFAULTS;

type Labels = Record<string, LabelValue>;

const VENDORS = new Map(
  [
    'Intel',
    'AMD',
    'Hygon',
    'ARM',
    'Ampere',
    'Broadcom',
    'Cavium',
    'Fujitsu',
    'NVIDIA',
    'Qualcomm',
  ].map((name) => [name.toLowerCase(), name]),
);
const HYPERVISORS = new Map(
  Object.entries({
    none: 'none',
    kvm: 'kvm',
    qemu: 'qemu',
    vmware: 'vmware',
    hyperv: 'msvm',
    xen: 'xenhvm',
  }),
);

const present = (names: string[]): Labels => Object.fromEntries(names.map((name) => [name, true]));
const hasClass = (deviceClass: string, prefixes: string[]) =>
  prefixes.some((prefix) => deviceClass.startsWith(prefix));

/** For each of our sources: the facts that its labels need, and its probe reads only when asked. */
export const NFD_READS: Record<string, string[]> = {
  cpu: ['cpu.commonGovernor', 'cpu.sstBaseFrequency', 'cpu.nxGzip'],
  security: ['security.secureExecution'],
  memory: ['memory.swapOn', 'memory.persistentDevices'],
  pci: ['pci.devices.sriovCapable'],
  storage: ['storage.anyNonRotational'],
  os: ['os.release'],
};

/** For each of our sources: how its keys start, and its labels. */
export const NFD_LABELS: Record<
  string,
  [prefixes: string[], labels: (facts: never, settings: NfdSettings) => Labels]
> = {
  cpu: [
    [
      'cpu-cpuid.',
      'cpu-model.',
      'cpu-hardware_multithreading',
      'cpu-pstate.',
      'cpu-cstate.',
      'cpu-power.',
      'cpu-coprocessor.',
      'cpu-security.tdx.protected',
    ],
    (cpu: CpuFacts, { onlyCpuFlags, hiddenCpuFlags }) => {
      const isShown = (flag: string) =>
        onlyCpuFlags.length > 0 ? onlyCpuFlags.includes(flag) : !hiddenCpuFlags.includes(flag);
      const pstate = cpu.pstateMode === 'off' ? undefined : cpu.pstateMode;
      return {
        ...present(
          nfdCpuFlags(cpu)
            .filter(isShown)
            .map((flag) => `cpu-cpuid.${flag}`),
        ),
        'cpu-model.vendor_id': VENDORS.get(cpu.vendor ?? ''),
        ...(isX86(cpu) && {
          'cpu-model.family': cpu.family,
          'cpu-model.id': cpu.model,
          'cpu-model.hypervisor': HYPERVISORS.get(cpu.hypervisor ?? '') ?? null,
        }),
        'cpu-hardware_multithreading': cpu.smt,
        'cpu-pstate.status': pstate,
        'cpu-pstate.turbo': pstate && cpu.turbo,
        'cpu-pstate.scaling_governor':
          pstate && (pstate === 'active' ? cpu.commonGovernor : undefined),
        'cpu-cstate.enabled': cpu.idleStates,
        'cpu-power.sst_bf.enabled': ifTrue(cpu.sstBaseFrequency),
        'cpu-coprocessor.nx_gzip': ifTrue(cpu.nxGzip),
        'cpu-security.tdx.protected': ifTrue(cpu.flags.includes('tdx_guest')),
      };
    },
  ],
  security: [
    [
      'cpu-security.sgx.',
      'cpu-security.tdx.enabled',
      'cpu-security.sev.',
      'cpu-security.se.',
      'kernel-selinux.',
    ],
    (security: SecurityFacts) => ({
      'cpu-security.sgx.enabled': ifTrue(security.sgx),
      'cpu-security.tdx.enabled': ifTrue(security.tdx),
      'cpu-security.sev.enabled': ifTrue(security.sev),
      'cpu-security.sev.es.enabled': ifTrue(security.sevEs),
      'cpu-security.sev.snp.enabled': ifTrue(security.sevSnp),
      'cpu-security.se.enabled': ifTrue(security.secureExecution),
      'kernel-selinux.enabled': security.selinux && ifTrue(security.selinux === 'enforcing'),
    }),
  ],
  kernel: [
    ['kernel-version.'],
    ({ version, major, minor }: KernelFacts) => ({
      'kernel-version.full': version,
      'kernel-version.major': major,
      'kernel-version.minor': minor,
      'kernel-version.revision': /^\d+\.\d+\.(\d+)/.exec(version)?.[1],
    }),
  ],
  kconfig: [
    ['kernel-config.'],
    ({ options }: KconfigFacts, { kernelOptions }) =>
      Object.fromEntries(
        kernelOptions.map((name) => [
          `kernel-config.${name}`,
          entryIn(options, name) === null
            ? null
            : /^[ym]$/.test(options[name] ?? '') || ifValid(options[name]),
        ]),
      ),
  ],
  modules: [
    ['rdma.available'],
    ({ loaded }: ModuleFacts) => ({
      'rdma.available': ifTrue(loaded.includes('ib_uverbs') && loaded.includes('rdma_ucm')),
    }),
  ],
  memory: [
    ['memory-swap', 'memory-nv.'],
    (memory: MemoryFacts) => ({
      'memory-swap': ifTrue(memory.swapBytes === null ? memory.swapOn : memory.swapBytes > 0),
      // For NFD any device on the bus counts, even the bus's own.
      'memory-nv.present': ifTrue(
        memory.persistent || (memory.persistentDevices && memory.persistentDevices.length > 0),
      ),
      'memory-nv.dax': ifTrue(memory.persistentDax),
    }),
  ],
  numa: [
    ['memory-numa'],
    ({ nodes = 1 }: { nodes?: number }) => ({ 'memory-numa': ifTrue(nodes > 1) }),
  ],
  network: [
    ['network-sriov.'],
    ({ links }: NetworkFacts) => ({
      'network-sriov.capable': ifTrue(links.some((link) => link.sriovTotalVfs > 0)),
      'network-sriov.configured': ifTrue(links.some((link) => link.sriovVfs > 0)),
    }),
  ],
  pci: [
    ['pci-', 'rdma.capable'],
    ({ devices }: PciFacts, { pciClasses, pciFields }) => {
      const chosen = (Object.keys(PCI_FIELDS) as PciField[]).filter((field) =>
        pciFields.includes(field),
      );
      // Vendors select on either of the first two.
      const shapes: PciField[][] = [
        ['vendor'],
        ['class', 'vendor'],
        ...(chosen.length > 0 ? [chosen] : []),
      ];
      const labels: Labels = {};
      for (const device of devices.filter((each) => hasClass(each.class, pciClasses))) {
        for (const fields of shapes) {
          const ids = fields.map((field) => device[PCI_FIELDS[field]]);
          if (ids.includes(undefined)) continue;
          const name = `pci-${ids.join('_')}`;
          labels[`${name}.present`] = true;
          // For NFD it counts even where the firmware allows no virtual function.
          const isCapable = Boolean(device.sriovTotalVfs) || device.sriovCapable;
          if (isCapable !== false) labels[`${name}.sriov.capable`] ||= isCapable;
        }
      }
      return {
        ...labels,
        'rdma.capable': ifTrue(devices.some(({ vendor }) => vendor === '15b3')),
      };
    },
  ],
  usb: [
    ['usb-'],
    ({ devices }: UsbFacts, { usbClasses, usbFields }) => {
      const chosen = USB_FIELDS.filter(
        (field) => usbFields.length === 0 || usbFields.includes(field),
      );
      const names = devices.flatMap((device) =>
        (device.class === '00' ? device.interfaceClasses : [device.class])
          .filter((each) => hasClass(each, usbClasses))
          .map(
            (each) =>
              `usb-${chosen.map((field) => ({ ...device, class: each })[field]).join('_')}.present`,
          ),
      );
      return present(names);
    },
  ],
  storage: [
    ['storage-nonrotationaldisk'],
    (storage: StorageFacts) => ({ 'storage-nonrotationaldisk': ifTrue(storage.anyNonRotational) }),
  ],
  os: [
    ['system-os_release.'],
    ({ id, version, release }: OsFacts) => {
      const [, major, minor] = /^(\d+)(?:\.(\d+))?(?:\..*)?$/.exec(version ?? '') ?? [];
      const fromRelease = (key: string) => release && ifValid(release[key]);
      return {
        'system-os_release.ID': ifValid(id),
        'system-os_release.VERSION_ID': ifValid(version),
        'system-os_release.VERSION_ID.major': major,
        'system-os_release.VERSION_ID.minor': minor,
        // OpenShift's fork adds these.
        'system-os_release.OSTREE_VERSION': fromRelease('OSTREE_VERSION'),
        'system-os_release.RHEL_VERSION': fromRelease('RHEL_VERSION'),
      };
    },
  ],
};

/** NFD leaves out a label whose value is invalid, where our own labels would alter the value. */
function ifValid(text: string | null | undefined): string | null | undefined {
  if (text === null) return null;
  return text && !valueProblem(text) ? text : undefined;
}
