// https://docs.kernel.org/arch/riscv/uabi.html
import { commonWords, type CpuIdentity, type CpuInfo } from './cpuinfo.js';
import { hasAll, usableFlags } from './flags.js';

const VENDORS = new Map([
  ['0x489', 'sifive'],
  ['0x5b7', 't-head'],
  ['0x710', 'spacemit'],
  ['0x31e', 'andes'],
]);
const CORES: [name: string, sign: RegExp, flags: string][] = [
  ['u74mc', /sifive,u74-mc/i, 'i m a f d c'],
  ['x60', /\bx60\b/i, 'i m a f d c v'],
];

export function identifyRiscv(info: CpuInfo): CpuIdentity {
  const [uarch, name, vendorId] = ['uarch', 'model name', 'mvendorid'].map(
    (field) => info.get(field)?.[0],
  );
  const vendor = VENDORS.get(vendorId ?? '') ?? /^([\w-]+),/.exec(uarch ?? '')?.[1];
  // Vendor kernels say v for these cores' draft vector unit, which cannot run real vector code.
  const hasDraftVectors = vendor === 't-head' && info.get('marchid')?.[0] === '0x0';
  const flags = usableFlags('riscv', commonWords(info.get('isa') ?? [], extensions)).filter(
    (flag) => flag !== 'v' || !hasDraftVectors,
  );
  const [core, , needs = ''] = CORES.find(([, sign]) => sign.test(`${uarch} ${name}`)) ?? [];
  return {
    vendor,
    vendorId,
    modelName: name ?? uarch,
    microarchitecture: core && (hasAll(flags, needs) ? core : 'riscv64'),
    flags,
  };
}

/** rv64imafdcv_zba gives i, m, a, f, d, c, v and zba. */
function extensions(isa: string): string[] {
  const [letters = '', ...named] = isa.replace(/^rv\d+/, '').split('_');
  return [...letters.split(''), ...named];
}
