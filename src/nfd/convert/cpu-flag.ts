import { x86FlagsNamed } from '../cpu-flags.js';
import { and, or, quoted, TRUE, type Cel } from './cel.js';

/** Flags of Arm, POWER and IBM Z, which NFD names as the kernel does. */
const OFF_X86 =
  /^(AES|ALTIVEC|ASIMD\w*|ATOMICS|BF16|BTI|CPUID|CRC32|DCPOP|DIT|EVTSTRM|FCMA|FP|FPHP|I8MM|JSCVT|I?LRCPC|MSA|MTE3?|NEON|NNPA|PAC[AG]|PMULL|RNG|SHA(1|2|3|512)|SM[34]|SME2\w*|SVE\w*|VFP\w*|VX\w*)$/;

/** Whether the processor has the flag that NFD calls `name`. */
export function cpuFlag(name: string): Cel {
  const has = (flag: string) => `${quoted(flag)} in cpu.flags`;
  const level = /^X86_64_V([1-4])$/.exec(name)?.[1];
  if (level) return `cpu.x86Level >= ${level}`;
  if (OFF_X86.test(name)) return and('cpu.x86Level == 0', has(name.toLowerCase()));
  const flags = x86FlagsNamed(name);
  if (flags.length === 0) throw new Error(`hostcaps cannot tell whether a processor has ${name}`);
  return or(
    ...flags.map(({ flag, isOnlyOnAmd }) =>
      and(
        isOnlyOnAmd ? 'cpu.vendor == "amd"' : TRUE,
        OFF_X86.test(flag.toUpperCase()) ? 'cpu.x86Level > 0' : TRUE,
        has(flag),
      ),
    ),
    ...(name === 'HYBRID_CPU' ? [and('cpu.vendor == "intel"', 'cpu.hybrid')] : []),
  );
}
