import type { CpuIdentity, CpuInfo } from './cpuinfo.js';
import { hasAll, usableFlags } from './flags.js';

const VENDORS = new Map([
  [0x41, 'arm'],
  [0x42, 'broadcom'],
  [0x43, 'cavium'],
  [0x46, 'fujitsu'],
  [0x48, 'hisilicon'],
  [0x4e, 'nvidia'],
  [0x51, 'qualcomm'],
  [0x61, 'apple'],
  [0x6d, 'microsoft'],
  [0x70, 'phytium'],
  [0xc0, 'ampere'],
]);

// The instructions that code built for a core computes with. Chip makers leave some out, and
// kernels and hypervisors hide others. Those that only harden code, such as paca and bti, do not count.
const A72 = 'asimd crc32 aes sha2';
const N1 = `${A72} atomics asimdrdm asimdhp asimddp lrcpc`;
const V8_4 = `${N1} jscvt fcma asimdfhm sha3 sha512`;
const V8_6 = `${V8_4} i8mm bf16`;
const V9 = `${V8_6} sve sve2`;

// A part number has meaning only with its implementer. Names are archspec's, or in its style.
const CORES: [name: string, vendor: string, parts: number[], flags: string][] = [
  ['cortex_a72', 'arm', [0xd08], A72],
  ['neoverse_n1', 'arm', [0xd0c], N1],
  ['neoverse_n2', 'arm', [0xd49], V9],
  ['neoverse_n2', 'microsoft', [0xd49], V9],
  ['neoverse_n3', 'arm', [0xd8e], V9],
  ['neoverse_v1', 'arm', [0xd40], `${V8_6} sve`],
  ['neoverse_v2', 'arm', [0xd4f], V9],
  ['neoverse_v3', 'arm', [0xd84], V9],
  ['neoverse_v3ae', 'arm', [0xd83], V9],
  ['thunderx2', 'broadcom', [0x516], `${A72} atomics asimdrdm`],
  ['thunderx2', 'cavium', [0x0af], `${A72} atomics asimdrdm`],
  ['a64fx', 'fujitsu', [0x001], 'asimd crc32 sha2 atomics asimdrdm asimdhp fcma sve'],
  ['olympus', 'nvidia', [0x010], `${V9} lut faminmax f8cvt f8fma f8dp2 f8dp4`],
  ['m1', 'apple', [0x22, 0x23, 0x24, 0x25, 0x28, 0x29], V8_4],
  ['m2', 'apple', [0x32, 0x33, 0x34, 0x35, 0x38, 0x39], V8_6],
  ['ampere1', 'ampere', [0xac3], V8_6],
  ['ampere1a', 'ampere', [0xac4], `${V8_6} sm3 sm4`],
];

export function identifyArm(info: CpuInfo, listed: string[]): CpuIdentity {
  const implementers = info.get('cpu implementer') ?? [];
  const parts = (info.get('cpu part') ?? []).map((part) =>
    /^0x[\da-f]{3}$/i.test(part) ? Number(part) : NaN,
  );
  if (
    implementers.length === 0 ||
    !implementers.every((id) => /^0x[\da-f]{2}$/i.test(id)) ||
    !parts.every(Number.isInteger)
  ) {
    throw new Error('/proc/cpuinfo lacks the implementer or the part');
  }
  // The 32-bit kernel has other names for its flags.
  const is64Bit = !listed.includes('thumb');
  const flags = is64Bit ? usableFlags('arm', listed) : listed;
  const vendor = implementers.length === 1 ? VENDORS.get(Number(implementers[0])) : undefined;
  const [name, , , needs = ''] =
    CORES.find(([, maker, its]) => maker === vendor && parts.every((part) => its.includes(part))) ??
    [];
  const generic = is64Bit ? 'aarch64' : 'arm';
  return {
    vendor,
    vendorId: implementers[0],
    model: parts.length === 1 ? parts[0] : undefined,
    modelName: info.get('model name')?.[0],
    microarchitecture: name && (hasAll(flags, needs) ? name : generic),
    mixedCores: parts.length > 1,
    flags,
  };
}
