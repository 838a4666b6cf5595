import type { HostFiles } from '../../host/files.js';
import { readDmi } from '../sysfs.js';
import type { CpuIdentity, CpuInfo } from './cpuinfo.js';
import { hasInDeviceTree, readDeviceTree } from './device-tree.js';
import { instructionSetOf } from './flags.js';
import { readSysinfo, type Sysinfo } from './mainframe.js';

const CLOCK_SOURCES = '/sys/devices/system/clocksource/clocksource0/available_clocksource';

// These run QEMU, which gives the same firmware whether it has KVM or emulates the processor.
const QEMU = /kvm|qemu|kubevirt|openstack|ovirt|red hat (rhe[lv]|openshift)/i;

// QEMU offers these only where a real processor runs the guest.
const NEVER_EMULATED = /^(tsc_deadline_timer|avx512f)$/;

// Matched against the firmware's vendor and product, then against the clock sources.
const SIGNS: [name: string, sign: RegExp][] = [
  ['vmware', /vmware/i],
  ['virtualbox', /virtualbox/i],
  ['hyperv', /microsoft corporation virtual machine|hyperv_/i],
  ['xen', /\bxen\b/i],
  ['kvm', QEMU],
  [
    'kvm',
    /google compute engine|amazon ec2 (?!.*\.metal)|alibaba cloud ecs|hetzner vserver|digitalocean droplet|scaleway scw-|tencent cloud cvm|nutanix ahv|exoscale/i,
  ],
  ['apple', /apple virtualization/i],
];
// The firmware and the device trees of virtual machines that may run on one of several hypervisors.
const SOME_GUEST = /virtual (machine|platform)|hypervisor|parallels|bhyve|bochs|crosvm/i;
const VIRTUAL_BOARD = /^(linux,dummy-virt|riscv-virtio|linux,dummy-loongson3)$/;

/** `none` on bare metal, `other` under one that we cannot name, and null if we cannot tell. */
export function findHypervisor(files: HostFiles, info: CpuInfo, cpu: CpuIdentity): string | null {
  if (files.readValue('/sys/hypervisor/type') === 'xen') return 'xen';
  const set = instructionSetOf(cpu);
  if (set === 's390') return onMainframe(readSysinfo(files));
  const platform = info.get('platform')?.[0];
  if (platform === 'PowerNV') return 'none';
  if (platform === 'pSeries') return onPowerServer(files, info);

  // On x86 the processor says whether there is one, and the rest only says which.
  const isX86 = set === 'x86';
  if (isX86 && !cpu.flags.includes('hypervisor')) return 'none';
  const fields = ['sys_vendor', 'product_name'].map((field) => readDmi(files, field));
  const firmware = fields.join(' ');
  const clocks = files.readValue(CLOCK_SOURCES);
  // KVM can be hidden, and QEMU can use the hypervisor of macOS or Windows.
  if (seemsEmulated(cpu, firmware, clocks))
    return cpu.flags.some((flag) => NEVER_EMULATED.test(flag)) ? null : 'qemu';
  const nameIn = (text: string) => SIGNS.find(([, sign]) => sign.test(text))?.[0];
  const name = nameIn(firmware) ?? nameIn(clocks ?? '');
  if (name || fields.includes(null)) return name ?? null;
  if (isX86 || SOME_GUEST.test(firmware) || hasVirtualBoard(files)) return 'other';
  return firmware.trim() || hasInDeviceTree(files, 'model') ? 'none' : null;
}

/** Whether this is QEMU with no sign of KVM. */
function seemsEmulated(cpu: CpuIdentity, firmware: string, clocks: string | undefined): boolean {
  if (instructionSetOf(cpu) !== 'x86') {
    // Arm keeps implementer 0 for software. With KVM the product is "KVM Virtual Machine".
    return cpu.vendorId === '0x00' || /qemu virtual machine/i.test(firmware);
  }
  if (/^QEMU TCG/i.test(cpu.modelName ?? '')) return true;
  // KVM offers its own clock or Hyper-V's, but a TDX guest trusts neither.
  if (!clocks || /kvm|hyperv|xen/i.test(clocks) || cpu.flags.includes('tdx_guest')) return false;
  return QEMU.test(firmware);
}

function hasVirtualBoard(files: HostFiles): boolean {
  return (
    hasInDeviceTree(files, 'hypervisor') ||
    ['compatible', 'model'].some((property) =>
      readDeviceTree(files, property)?.some((name) => VIRTUAL_BOARD.test(name)),
    )
  );
}

function onPowerServer(files: HostFiles, info: CpuInfo): string {
  if (!/qemu/i.test(info.get('model')?.[0] ?? '')) return 'powervm';
  // QEMU adds this node only under KVM.
  return hasInDeviceTree(files, 'model') && !hasInDeviceTree(files, 'hypervisor') ? 'qemu' : 'kvm';
}

function onMainframe(sysinfo: Sysinfo | undefined): string | null {
  if (sysinfo === undefined) return null;
  if (sysinfo.manufacturer === 'QEMU') return 'qemu';
  if (sysinfo.controlProgram === undefined) return 'prsm';
  return /z\/VM/i.test(sysinfo.controlProgram) ? 'zvm' : 'kvm';
}
