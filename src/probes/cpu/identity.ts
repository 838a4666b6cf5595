import { identifyArm } from './arm.js';
import {
  commonWords,
  endsInFlags,
  parseCpuInfo,
  type CpuIdentity,
  type CpuInfo,
} from './cpuinfo.js';
import { usableFlags } from './flags.js';
import { identifyRiscv } from './riscv.js';
import { identifyX86 } from './x86.js';

/** POWER's names need the architecture, for its byte order. */
export function identify(text: string, architecture: string | undefined): [CpuIdentity, CpuInfo] {
  const info = parseCpuInfo(text);
  const identity = identifyByLayout(info, architecture);
  // Half a list of flags would pass for a lesser processor.
  const hasItsModelsFlags =
    info.get('flags')?.length === 1 && identity.microarchitecture?.startsWith('x86_64') === false;
  if (endsInFlags(text) && !hasItsModelsFlags) throw new Error('/proc/cpuinfo is cut short');
  return [identity, info];
}

/** The fields tell which architecture's layout this is. */
function identifyByLayout(info: CpuInfo, architecture: string | undefined): CpuIdentity {
  const first = (name: string) => info.get(name)?.[0];
  const words = (name: string) => commonWords(info.get(name) ?? [], (line) => line.split(/\s+/));

  if (info.has('flags') && info.has('cpu family')) return identifyX86(info, words('flags'));
  if (info.has('features') && info.has('cpu part')) return identifyArm(info, words('features'));
  if (info.has('features') && /^IBM\/S390$/i.test(first('vendor_id') ?? '')) {
    const flags = usableFlags('s390', words('features'));
    return { vendor: 'ibm', vendorId: first('vendor_id'), flags };
  }
  if (info.has('isa')) return identifyRiscv(info);
  const [modelName, generation] = /^POWER(\d+).*/i.exec(first('cpu') ?? '') ?? [];
  if (modelName) return identifyPower(modelName, Number(generation), architecture);
  if (info.has('cpu family') && info.has('features'))
    return { modelName: first('model name'), flags: words('features') };
  throw new Error('/proc/cpuinfo describes no processor');
}

/** A partition in an older generation's mode shows that generation, and runs only its code. */
function identifyPower(modelName: string, family: number, architecture?: string): CpuIdentity {
  const flags = /altivec/i.test(modelName) ? ['altivec'] : [];
  const identity = { vendor: 'ibm', family, modelName, flags };
  if (family < 7) return identity;
  if (architecture === undefined) return { ...identity, microarchitecture: null };
  const suffix = architecture === 'ppc64le' ? 'le' : '';
  const name = flags.length > 0 ? `power${family}` : 'ppc64';
  return { ...identity, microarchitecture: name + suffix };
}
