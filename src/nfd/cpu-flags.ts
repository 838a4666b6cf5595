import type { CpuFacts } from '../probes/cpu/cpu.js';

/** What NFD hides by default. */
export const HIDDEN_FLAGS =
  'AVX10 BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP SGX SGXLC SSE SSE2 SSE3 SSE4 SSE42 SSSE3 TDX_GUEST'.split(
    ' ',
  );

// NFD uses the names of its CPUID library. These are cpuinfo's in upper case.
const SAME = new Set(
  `adx avx avx2 bmi1 bmi2 cldemote clzero cmov cppc cx16 enqcmd erms f16c flush_l1d fma4 fsrm fxsr gfni hle
  hybrid_cpu hypervisor ibpb ibs invlpgb lam md_clear mmx mmxext movbe movdir64b movdiri mpx nx pconfig popcnt
  rdpru rdrand rdseed rdtscp rtm serialize sev sev_es sev_snp sgx sme sse sse2 sse4a ssse3 stibp succor svm
  syscall tbm tdx_guest tme tsxldtrk vaes vmx vpclmulqdq waitpkg wbnoinvd xgetbv1 xop xsave xsavec xsaveopt xsaves`.split(
    /\s+/,
  ),
);
// These lose their underscore too.
const JOINED =
  /^(avx512(f|bw|cd|dq|er|pf|vl|ifma|vbmi|_(bf16|bitalg|fp16|vbmi2|vnni|vp2intersect|vpopcntdq))|amx_(bf16|fp16|int8|tile)|avx_(vnni|ifma)|fxsr_opt|sgx_lc|vmcb_clean)$/;
const RENAMED = new Map(
  `3dnow=AMD3DNOW 3dnowext=AMD3DNOWEXT abm=LZCNT aes=AESNI amd_ppin=PPIN arch_capabilities=IA32_ARCH_CAP
  cpb=CPBOOST cx8=CMPXCHG8 decodeassists=SVMDA flushbyasid=SVMFBASID fma=FMA3 fpu=X87 ht=HTT ibt=CETIBT
  lahf_lm=LAHF lbrv=LBRVIRT npt=SVMNP nrip_save=NRIPS overflow_recov=MCAOVERFLOW pausefilter=SVMPF
  pclmulqdq=CLMUL pfthreshold=SVMPFT pni=SSE3 sep=SYSEE sha_ni=SHA ssbd=SPEC_CTRL_SSBD sse4_1=SSE4
  sse4_2=SSE42 svm_lock=SVML topoext=TOPEXT tsc_scale=TSCRATEMSR user_shstk=CETSS xsave=OSXSAVE`
    .split(/\s+/)
    .map((pair) => pair.split('=') as [string, string]),
);

export function nfdCpuFlags(cpu: CpuFacts): string[] {
  if (!isX86(cpu)) {
    // Elsewhere NFD's names are the kernel's. It has none for RISC-V, the one with single letters.
    return cpu.flags.includes('i') ? [] : cpu.flags.map((flag) => flag.toUpperCase());
  }
  const names = cpu.flags.flatMap((flag) => [
    // Its library knows IBRS by AMD's bit only.
    (SAME.has(flag) || (flag === 'ibrs' && cpu.vendor === 'amd')) && flag.toUpperCase(),
    JOINED.test(flag) && flag.replace('_', '').toUpperCase(),
    RENAMED.get(flag),
  ]);
  const levels = Array.from({ length: cpu.x86Level ?? 0 }, (_, index) => `X86_64_V${index + 1}`);
  return [...names.filter((name) => typeof name === 'string'), ...levels];
}

export function isX86(cpu: CpuFacts): boolean {
  return cpu.family !== undefined && cpu.model !== undefined;
}
