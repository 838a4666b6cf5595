import type { CpuFacts } from '../probes/cpu/cpu.js';
import { instructionSetOf } from '../probes/cpu/flags.js';

/** What NFD hides by default. */
export const HIDDEN_FLAGS =
  'AVX10 BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP SGX SGXLC SSE SSE2 SSE3 SSE4 SSE42 SSSE3 TDX_GUEST'.split(
    ' ',
  );

// NFD uses the names of its CPUID library. These are cpuinfo's in upper case.
const SAME = new Set(
  `adx avx avx2 bhi_ctrl bmi1 bmi2 cldemote clzero cmov cmpccxadd cppc cx16 enqcmd erms f16c flush_l1d fma4
  fsrm fxsr gfni hle hybrid_cpu hypervisor ibpb ibpb_brtype ibs invlpgb lam md_clear mmx mmxext movbe movdir64b
  movdiri mpx nx pconfig popcnt prefetchi rdpru rdrand rdseed rdtscp rtm rtm_always_abort sbpb serialize sgx
  srbds_ctrl srso_no srso_user_kernel_no sse sse2 sse4a ssse3 stibp succor svm syscall tbm tdx_guest tme
  tsxldtrk vaes vmx vpclmulqdq waitpkg wbnoinvd wrmsrns xgetbv1 xop xsave xsavec xsaveopt xsaves`.split(
    /\s+/,
  ),
);
// The library looks for these on AMD's processors only.
const SAME_ON_AMD = new Set(['ibrs', 'sev', 'sev_es', 'sev_snp', 'sme', 'sme_coherent']);
// These lose their underscores too.
const JOINED =
  /^(avx512(f|bw|cd|dq|er|pf|vl|ifma|vbmi|_(bf16|bitalg|fp16|vbmi2|vnni|vp2intersect|vpopcntdq))|amx_(bf16|complex|fp16|int8|tile)|avx_(vnni(_int8|_int16)?|ifma|ne_convert)|sgx_lc|vmcb_clean)$/;
// The library takes SSE's bit for FXSROPT too.
const RENAMED = new Map(
  `3dnow=AMD3DNOW 3dnowext=AMD3DNOWEXT abm=LZCNT aes=AESNI amd_ppin=PPIN arch_capabilities=IA32_ARCH_CAP
  cpb=CPBOOST cx8=CMPXCHG8 debug_swap=SEV_DEBUGSWAP decodeassists=SVMDA flushbyasid=SVMFBASID fma=FMA3 fpu=X87
  ht=HTT ibt=CETIBT irperf=MSRIRC lahf_lm=LAHF lbrv=LBRVIRT npt=SVMNP nrip_save=NRIPS overflow_recov=MCAOVERFLOW
  pausefilter=SVMPF pclmulqdq=CLMUL pfthreshold=SVMPFT pni=SSE3 sep=SYSEE sha_ni=SHA sm3=SM3_X86 sm4=SM4_X86
  ssbd=SPEC_CTRL_SSBD sse=FXSROPT sse4_1=SSE4 sse4_2=SSE42 svm_lock=SVML topoext=TOPEXT tsc_scale=TSCRATEMSR
  user_shstk=CETSS xsave=OSXSAVE`
    .split(/\s+/)
    .map((pair) => pair.split('=') as [string, string]),
);

export function nfdCpuFlags(cpu: CpuFacts): string[] {
  // Elsewhere NFD's names are the kernel's, and it has none for RISC-V.
  if (instructionSetOf(cpu) === 'riscv') return [];
  if (!isX86(cpu)) return cpu.flags.map((flag) => flag.toUpperCase());
  const names = cpu.flags.flatMap((flag) => namesOfX86Flag(flag, cpu.vendor));
  const levels = [1, 2, 3, 4]
    .filter((level) => level <= (cpu.x86Level ?? 0))
    .map((level) => `X86_64_V${level}`);
  const all = [...names, ...flagsOfModel(cpu), ...levels];
  return [...new Set(all.filter((name) => typeof name === 'string'))];
}

/** The flags in an x86 cpuinfo that give one of NFD's names. */
export function x86FlagsNamed(name: string): { flag: string; isOnlyOnAmd: boolean }[] {
  const lower = name.toLowerCase();
  // Where a joined name had underscores, they follow its first word and stand before "convert" or "int".
  const split = lower.replace(/^(avx512|amx|avx|sgx|vmcb)/, '$1_');
  const spellings = [lower, split, split.replace(/(?<=ne|vnni)(convert|int)/, '_$1')];
  const gives = (flag: string, vendor: string) => namesOfX86Flag(flag, vendor).includes(name);
  return [...new Set([...spellings, ...RENAMED.keys()])]
    .filter((flag) => gives(flag, 'amd'))
    .map((flag) => ({ flag, isOnlyOnAmd: !gives(flag, 'intel') }));
}

function namesOfX86Flag(flag: string, vendor: CpuFacts['vendor']) {
  return [
    (SAME.has(flag) || (vendor === 'amd' && SAME_ON_AMD.has(flag))) && flag.toUpperCase(),
    JOINED.test(flag) && flag.replaceAll('_', '').toUpperCase(),
    RENAMED.get(flag),
  ];
}

/** What the library works out from the model, or the kernel shows in another way. */
function flagsOfModel({ vendor, family = 0, model = 0, flags, hybrid }: CpuFacts) {
  const [isIntel, isAmd] = [vendor === 'intel', vendor === 'amd'];
  const isBeforeHaswell = isIntel && family === 6 && model < 60;
  const isBeforeZen2 = isAmd && (family < 23 || (family === 23 && model < 49));
  const isZen5 = family === 26 && (model < 80 || (model >= 96 && model < 128));
  const isSafeFromTsa = isAmd && (family < 25 || isZen5);
  return [
    flags.includes('avx') && (isBeforeHaswell || isBeforeZen2) && 'AVXSLOW',
    isIntel && hybrid && 'HYBRID_CPU',
    isSafeFromTsa && 'TSA_L1_NO',
    isSafeFromTsa && 'TSA_SQ_NO',
  ];
}

export function isX86(cpu: CpuFacts): boolean {
  return instructionSetOf(cpu) === 'x86';
}
