// One word can name unrelated features: `sme` is Arm's matrix unit and AMD's memory encryption.
import type { CpuIdentity } from './cpuinfo.js';

export type InstructionSet = 'x86' | 'arm' | 'power' | 's390' | 'riscv';

// What people schedule on. Every other flag is a fact for rules.
const LABELLED: Record<InstructionSet, RegExp> = {
  x86: /^(avx|avx2|avx_vnni|avx10.*|avx512.*|amx_.*|aes|sha_ni|sha512)$/,
  arm: /^(aes|sha2|sha3|sha512|sve|sve2|sme|sme2|bf16|i8mm|asimddp|atomics)$/,
  power: /^altivec$/,
  s390: /^(vx|vxe2?|nnpa)$/,
  riscv: /^v$/,
};

// A hypervisor or a boot option can hide a feature and leave its extensions, which then fault.
// Each row comes after those that can take its base away.
const EXTENSIONS: Record<InstructionSet, [base: string, extensions: RegExp][]> = {
  x86: [
    ['avx', /^(avx.+|fma4?|f16c|xop|vaes|vpclmulqdq|sha512|sm[34])$/],
    ['avx512f', /^avx512./],
    ['amx_tile', /^amx_/],
    ['sev', /^sev_/],
    ['sgx', /^sgx_/],
  ],
  arm: [
    ['asimd', /^(asimd.+|aes|pmull|sha\d+|sm[34]|i8mm|bf16|sve)$/],
    ['sve', /^sve./],
    ['sme', /^sme./],
  ],
  power: [],
  s390: [
    ['vx', /^(vx.+|nnpa)$/],
    ['vxe', /^vxe2$/],
  ],
  riscv: [['d', /^v$/]],
};

const NEEDS_XSAVE = /^(avx|amx_tile)$/;

/** Leaves out each flag that lacks what it depends on. */
export function usableFlags(set: InstructionSet, flags: string[]): string[] {
  // With FXSAVE alone, the kernel saves no registers wider than SSE's, so it leaves them off.
  const savesOnlySse = flags.includes('fxsr') && !flags.includes('xsave');
  return EXTENSIONS[set].reduce(
    (left, [base, extensions]) =>
      left.includes(base) ? left : left.filter((flag) => !extensions.test(flag)),
    savesOnlySse ? flags.filter((flag) => !NEEDS_XSAVE.test(flag)) : flags,
  );
}

/** Whether the flags include each of some words that spaces separate. */
export function hasAll(flags: readonly string[], words: string): boolean {
  return words.split(' ').every((word) => word === '' || flags.includes(word));
}

export function labelledFlags(cpu: CpuIdentity): string[] {
  const set = instructionSetOf(cpu);
  return set ? cpu.flags.filter((flag) => LABELLED[set].test(flag)) : [];
}

/** Told from the facts alone, so that it serves for a snapshot too. */
export function instructionSetOf(cpu: CpuIdentity): InstructionSet | undefined {
  if (cpu.family !== undefined) return cpu.model === undefined ? 'power' : 'x86';
  if (cpu.vendor === 'ibm') return 's390';
  if (cpu.flags.some((flag) => flag.length === 1)) return 'riscv';
  return cpu.vendorId === undefined ? undefined : 'arm';
}
