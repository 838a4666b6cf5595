import { messageOf } from '../../model/errors.js';
import type { HostFiles } from '../../host/files.js';
import { readArchitecture } from '../arch.js';
import { ProbeError, type Probe, type ProbeInput } from '../probe.js';
import { ifWanted, orUnknown } from '../sysfs.js';
import { countSockets } from './clusters.js';
import type { CpuIdentity } from './cpuinfo.js';
import { labelledFlags } from './flags.js';
import {
  hasRaisedBaseFrequency,
  readCommonGovernor,
  readFrequency,
  UNKNOWN_FREQUENCY,
  type Frequency,
} from './frequency.js';
import { findHypervisor } from './hypervisor.js';
import { identify } from './identity.js';
import { readRdt } from './rdt.js';
import { countPackages, CPUS, readCoreSizes, readOnlineCpus } from './topology.js';

const NX_GZIP = '/sys/devices/vio/ibm,compression-v1/nx_gzip_caps';
const HOUR_MS = 3_600_000;

export interface CpuFacts extends Omit<CpuIdentity, 'mixedCores'>, Frequency {
  hypervisor: string | null;
  threads: number | null;
  cores: number | null;
  sockets: number | null;
  smt: boolean | null;
  hybrid: boolean | null;
  commonGovernor: string | null | undefined;
  sstBaseFrequency: boolean | null;
  rdt: Record<string, string> | null;
  nxGzip: boolean | null;
}

const UNKNOWN_IN_SYS = {
  threads: null,
  cores: null,
  sockets: null,
  smt: null,
  hybrid: null,
  ...UNKNOWN_FREQUENCY,
  commonGovernor: null,
  sstBaseFrequency: null,
  rdt: null,
  nxGzip: null,
};

export const cpu: Probe<CpuFacts> = {
  name: 'cpu',
  doc: 'From `/proc/cpuinfo` and `/sys/devices/system/cpu`.',
  facts: {
    vendor: ['string', 'As in the label'],
    vendorId: ['string', 'As the processor gives it, such as `GenuineIntel` or `0x41`'],
    family: ['int', "x86's family, or POWER's generation"],
    model: ['int', "x86's model, or Arm's part number"],
    modelName: ['string', 'The marketing name'],
    x86Level: ['int', 'From 1 to 4'],
    microarchitecture: ['string', 'As in the label'],
    flags: [
      'list',
      "Every flag that all cores have, by cpuinfo's names, unless what it depends on is missing",
    ],
    hypervisor: ['string', 'As in the label'],
    threads: ['int', 'Online logical CPUs'],
    cores: ['int', 'Cores with an online thread'],
    sockets: ['int', 'Sockets with an online thread'],
    smt: ['bool', 'Some core has several online threads'],
    hybrid: ['bool', 'The cores are of several kinds'],
    frequencyDriver: ['string', 'Such as `intel_pstate`'],
    governor: ['string', "The first CPU's frequency governor"],
    turbo: ['bool', 'Turbo or boost is allowed'],
    pstateMode: ['string', "`intel_pstate`'s mode: `active`, `passive` or `off`"],
    idleStates: ['bool', '`intel_idle` may use C-states'],
    commonGovernor: ['string', 'The governor of every CPU; empty if they differ'],
    sstBaseFrequency: ['bool', "Intel's Speed Select has raised some cores' base frequency"],
    rdt: ['map', "Cache and memory-bandwidth controls by NFD's names, such as `RDTL3CA`"],
    nxGzip: ['bool', "POWER's gzip accelerator is there"],
  },
  added: ['commonGovernor', 'sstBaseFrequency', 'rdt', 'nxGzip'],
  labels: [
    {
      key: 'cpu.vendor',
      example: 'amd',
      doc: '`intel`, `amd`, `arm`, `ampere`, `ibm` and so on',
      fact: 'vendor',
    },
    {
      key: 'cpu.x86-64-level',
      example: '3',
      doc: 'The highest psABI level, from 1 to 4',
      fact: 'x86Level',
    },
    {
      key: 'cpu.microarchitecture',
      example: 'zen4',
      doc: "archspec's name, omitted for an unknown model. It is generic, as in `x86_64_v3` or `aarch64`, where code built for the model would not run",
      fact: 'microarchitecture',
    },
    { key: 'cpu.threads', example: '96', doc: 'Online logical CPUs', fact: 'threads' },
    { key: 'cpu.sockets', example: '2', doc: 'Sockets', fact: 'sockets' },
    {
      key: 'cpu.smt',
      example: 'true',
      doc: 'Whether simultaneous multithreading is in use',
      fact: 'smt',
    },
    {
      key: 'cpu.hostcaps.dev/FLAG',
      example: 'true',
      doc: "By cpuinfo's names: x86's `avx`, `avx2`, `avx_vnni`, the AVX-512, AVX10 and AMX families, `aes` and the SHA flags; Arm's `aes`, SHA flags, `sve`, `sve2`, `sme`, `sme2`, `bf16`, `i8mm`, `asimddp` and `atomics`; POWER's `altivec`; s390x's `vx`, `vxe`, `vxe2` and `nnpa`; RISC-V's `v`",
      fact: 'flags',
      explain: explainFlag,
      members: (f) => labelledFlags(f).map((flag) => [flag, true]),
    },
    {
      key: 'hypervisor',
      example: 'kvm',
      doc: '`none` on bare metal; else `kvm`, `qemu` (without KVM), `vmware`, `hyperv`, `xen`, `virtualbox`, `apple`, `powervm`, `zvm`, `prsm` or `other`',
      fact: 'hypervisor',
    },
  ],
  async read(input) {
    const { host, remember } = input;
    const { files } = host;
    const architecture = await remember('arch', () => readArchitecture(host)).then(
      ({ name }) => name,
      () => undefined,
    );
    const edition = `${architecture} ${files.about('edition', () => editionOfCpuInfo(files))}`;
    const [{ mixedCores = false, ...identity }, info] = remember(`identity ${edition}`, () => {
      const text = files.read('/proc/cpuinfo');
      if (text === undefined) throw new Error('/proc/cpuinfo is missing');
      return identify(text, architecture);
    });
    files.evidence?.note('/proc/cpuinfo', '/proc/cpuinfo', 'hypervisor');
    const hypervisor = remember(`hypervisor ${edition}`, () =>
      files.about('hypervisor', () => orUnknown(() => findHypervisor(files, info, identity))),
    );
    const known = { ...identity, hypervisor };
    try {
      return { ...known, ...readSys(input, known, mixedCores) };
    } catch (error) {
      throw new ProbeError<CpuFacts>(messageOf(error), { ...known, ...UNKNOWN_IN_SYS });
    }
  },
};

/**
 * Text that changes whenever /proc/cpuinfo may have. That file is large, and on some kernels a read
 * of it interrupts every CPU.
 */
function editionOfCpuInfo(files: HostFiles): string {
  const microcode = orUnknown(() => files.readValue(`${CPUS}/cpu0/microcode/version`));
  return JSON.stringify([
    // Older kernels show the version to root only.
    microcode === null ? Math.floor(Date.now() / HOUR_MS) : microcode,
    orUnknown(() => readOnlineCpus(files)),
    // A container's manager may put another file there.
    orUnknown(() => files.stat('/proc/cpuinfo')),
  ]);
}

function readSys(
  { host: { files }, demand, remember }: ProbeInput,
  identity: CpuIdentity & { hypervisor: string | null },
  mixedCores: boolean,
) {
  const online = files.about('threads', () => readOnlineCpus(files));
  const forTheseCpus = <T>(fact: string, read: () => T) =>
    remember(`${fact} ${online.join()}`, () => files.about(fact, read));
  const onDemand = <T>(fact: string, read: () => T) =>
    ifWanted(demand.wants(fact), () => files.about(fact, read));

  const coreSizes = forTheseCpus('smt', () => readCoreSizes(files, online));
  const hybrid =
    mixedCores ||
    forTheseCpus('hybrid', () => files.exists('/sys/devices/cpu_atom')) ||
    // Before Linux 5.13 only the thread counts show Intel's two kinds of core.
    (new Set(coreSizes).size > 1 && identity.microarchitecture === 'alderlake');
  return {
    threads: online.length,
    cores: coreSizes?.length ?? null,
    sockets: forTheseCpus('sockets', () =>
      countSockets(files, identity, countPackages(files, online)),
    ),
    smt: coreSizes && online.length > coreSizes.length,
    hybrid,
    ...(files.about('frequency', () => orUnknown(() => readFrequency(files))) ?? UNKNOWN_FREQUENCY),
    commonGovernor: onDemand('commonGovernor', () => readCommonGovernor(files, online)),
    sstBaseFrequency: onDemand(
      'sstBaseFrequency',
      () =>
        identity.vendor === 'intel' &&
        hasRaisedBaseFrequency(files, online, { ...identity, hybrid }),
    ),
    rdt: onDemand('rdt', () => readRdt(files, identity)),
    nxGzip: onDemand('nxGzip', () => files.has(NX_GZIP)),
  };
}

function explainFlag({ flags }: CpuFacts, flag: string) {
  if (!flags.includes(flag)) return { lines: [`cpu.flags lacks ${flag}`] };
  return {
    whyNot: `the CPU has this flag, but it is not one of those that get a label; a rule can test for "${flag}" in cpu.flags`,
    lines: [`cpu.flags has ${flag}`],
  };
}
