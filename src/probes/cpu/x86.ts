import type { CpuIdentity, CpuInfo } from './cpuinfo.js';
import { hasAll, usableFlags } from './flags.js';

const VENDORS = new Map([
  ['genuineintel', 'intel'],
  ['authenticamd', 'amd'],
  ['hygongenuine', 'hygon'],
  ['centaurhauls', 'centaur'],
  ['shanghai', 'zhaoxin'],
]);

// The x86-64 psABI levels, in cpuinfo's words. cpuinfo hides OSXSAVE, so xsave stands in.
const LEVELS = [
  'lm cmov cx8 fpu fxsr mmx syscall sse sse2',
  'cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3',
  'avx avx2 bmi1 bmi2 f16c fma abm movbe xsave',
  'avx512f avx512bw avx512cd avx512dq avx512vl',
];

type Generation = [name: string, family: number, models: string, level: number, flags: string];

// The instructions beyond its level that code built for a generation computes with. Those that serve
// the system, such as rdseed, pku and waitpkg, are left out: hypervisors and errata often hide them.
const WESTMERE = 'aes pclmulqdq';
const BROADWELL = `${WESTMERE} adx`;
const CANNONLAKE = `${BROADWELL} sha_ni avx512ifma avx512vbmi`;
const LATER_AVX512 =
  'avx512ifma avx512vbmi avx512_vbmi2 avx512_vnni avx512_bitalg avx512_vpopcntdq gfni vaes vpclmulqdq';
const ICELAKE = `${CANNONLAKE} ${LATER_AVX512}`;
const SAPPHIRE_RAPIDS = `${ICELAKE} avx512_bf16 amx_tile amx_int8 amx_bf16`;
const ALDERLAKE = `${BROADWELL} sha_ni avx_vnni gfni vaes vpclmulqdq`;
// Linux does not list these so far. Until it does, archspec calls these cores alderlake too.
const ARROWLAKE = `${ALDERLAKE} avx_ifma avx_ne_convert avx_vnni_int8 cmpccxadd`;
const BULLDOZER = `${WESTMERE} sse4a abm avx xop fma4`;
const PILEDRIVER = `${BULLDOZER} fma f16c bmi1 tbm`;
const ZEN = `${WESTMERE} sse4a`;
const ZEN3 = `${ZEN} vaes vpclmulqdq`;
const ZEN4 = `${ZEN3} ${LATER_AVX512} avx512_bf16`;
const ZEN5 = `${ZEN4} avx_vnni avx512_vp2intersect`;
const HYGON = `${ZEN} adx sha_ni`;

// Names are archspec's. A later core with no name of its own there has the one that archspec gives it.
// Family and model say which it is; the level and flags check that firmware or a hypervisor has
// not hidden what the name stands for.
const GENERATIONS: Record<string, Generation[]> = {
  intel: [
    ['core2', 6, '15 22 23 29', 1, 'ssse3'],
    ['nehalem', 6, '26 30 31 46', 2, ''],
    ['westmere', 6, '37 44 47', 2, WESTMERE],
    ['sandybridge', 6, '42 45', 2, `${WESTMERE} avx`],
    ['ivybridge', 6, '58 62', 2, `${WESTMERE} avx f16c`],
    ['haswell', 6, '60 63 69 70', 3, WESTMERE],
    ['broadwell', 6, '61 71 79 86', 3, BROADWELL],
    ['mic_knl', 6, '87 133', 3, `${BROADWELL} avx512cd avx512er avx512pf`],
    ['skylake', 6, '78 94 142 158 165 166', 3, BROADWELL],
    ['cascadelake', 6, '85', 4, `${BROADWELL} avx512_vnni`],
    ['skylake_avx512', 6, '85', 4, BROADWELL],
    ['cannonlake', 6, '102', 4, CANNONLAKE],
    ['sapphirerapids', 6, '143 173 174 207', 4, SAPPHIRE_RAPIDS],
    ['icelake', 6, '106 108 125 126 134 140 141 143 157 167 173 174 207', 4, ICELAKE],
    ['arrowlake_s', 6, '189 198 204 221', 3, `${ARROWLAKE} avx_vnni_int16 sha512 sm3 sm4`],
    ['arrowlake', 6, '175 189 197 198 204 221', 3, ARROWLAKE],
    ['alderlake', 6, '151 154 170 172 175 181 183 186 189-191 197 198 204 215 221', 3, ALDERLAKE],
  ],
  amd: [
    ['k10', 16, '0-255', 1, 'sse4a abm'],
    ['bulldozer', 21, '0 1', 2, BULLDOZER],
    ['piledriver', 21, '2 16-31', 2, PILEDRIVER],
    ['steamroller', 21, '48-63', 2, PILEDRIVER],
    ['excavator', 21, '96-127', 3, PILEDRIVER],
    ['zen', 23, '0-47 80-95', 3, ZEN],
    ['zen2', 23, '48-79 96-175', 3, ZEN],
    ['zen3', 25, '0-15 32-95', 3, ZEN3],
    ['zen4', 25, '16-31 96-175', 4, ZEN4],
    ['zen5', 26, '0-79 96-127 208-215', 4, ZEN5],
    ['zen6', 26, '80-95 128-175 192-207 216-239', 4, `${ZEN5} avx512_fp16`],
  ],
  hygon: [
    ['c86_4g_m4', 24, '4', 3, HYGON],
    ['c86_4g_m6', 24, '6', 3, HYGON],
    ['c86_4g_m7', 24, '7', 4, `${HYGON} ${ZEN5}`],
    ['c86_4g_m8', 24, '8', 4, `${HYGON} ${ZEN5}`],
  ],
};

export function identifyX86(info: CpuInfo, listed: string[]): CpuIdentity {
  const flags = usableFlags('x86', listed);
  const [vendorId, modelName] = [info.get('vendor_id')?.[0], info.get('model name')?.[0]];
  const [family, model] = ['cpu family', 'model'].map((name) => Number(info.get(name)?.[0]));
  if (
    !vendorId ||
    !Number.isInteger(family) ||
    !Number.isInteger(model) ||
    !flags.includes('fpu')
  ) {
    throw new Error('/proc/cpuinfo lacks the vendor, family, model or flags');
  }
  const vendor = VENDORS.get(vendorId.toLowerCase()) ?? vendorId.toLowerCase();
  const firstLacking = LEVELS.findIndex((words) => !hasAll(flags, words));
  const level = firstLacking < 0 ? LEVELS.length : firstLacking;

  const known = Object.hasOwn(GENERATIONS, vendor) ? (GENERATIONS[vendor] ?? []) : [];
  const candidates = known.filter(
    ([, itsFamily, models]) => itsFamily === family && isAmong(Number(model), models),
  );
  const match = candidates.find(
    ([, , , needsLevel, needsFlags]) => level >= needsLevel && hasAll(flags, needsFlags),
  );
  const generic = level > 1 ? `x86_64_v${level}` : 'x86_64';
  return {
    vendor,
    vendorId,
    family,
    model,
    modelName,
    x86Level: level || undefined,
    microarchitecture: match?.[0] ?? (candidates.length > 0 && level > 0 ? generic : undefined),
    flags,
  };
}

function isAmong(model: number, ranges: string): boolean {
  return ranges.split(' ').some((range) => {
    const [from, to = from] = range.split('-');
    return model >= Number(from) && model <= Number(to);
  });
}
