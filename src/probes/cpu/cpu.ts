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
  doc: 'The processor. The agent reads `/proc/cpuinfo` and `/sys/devices/system/cpu`. [Sources](sources.md#processor) lists the flags and the hypervisors, and says how the microarchitecture gets its name.',
  facts: {
    vendor: ['string', 'The maker, such as `intel` or `amd`'],
    vendorId: [
      'string',
      "The maker's id as the processor gives it, such as `GenuineIntel` or `0x41`",
    ],
    family: ['int', 'The family number on x86, or the generation on POWER'],
    model: ['int', 'The model number on x86, or the part number on Arm'],
    modelName: ['string', 'The marketing name'],
    x86Level: ['int', 'The x86-64 level, from 1 to 4'],
    microarchitecture: ['string', "The processor's generation, such as `zen4`"],
    flags: [
      'list',
      'Every flag of `/proc/cpuinfo` that all cores have and [can use](sources.md#flags)',
    ],
    hypervisor: ['string', 'The hypervisor, such as `kvm`, or `none` on bare metal'],
    threads: ['int', 'The number of logical CPUs that are online'],
    cores: ['int', 'The number of cores with a thread online'],
    sockets: ['int', 'The number of sockets with a thread online'],
    smt: ['bool', 'Some core has several online threads'],
    hybrid: ['bool', 'The cores are of several kinds'],
    frequencyDriver: ['string', 'The frequency driver, such as `intel_pstate`'],
    governor: ['string', "The first CPU's frequency governor"],
    turbo: ['bool', 'Turbo or boost is allowed'],
    pstateMode: ['string', "`intel_pstate`'s mode: `active`, `passive` or `off`"],
    idleStates: ['bool', '`intel_idle` may use C-states'],
    commonGovernor: ['string', 'The governor that all CPUs share. It is empty if they differ'],
    sstBaseFrequency: ['bool', "Intel's Speed Select has raised some cores' base frequency"],
    rdt: [
      'map',
      "The controls for cache and memory bandwidth, under NFD's names such as `RDTL3CA`",
    ],
    nxGzip: ['bool', "The host has POWER's gzip accelerator"],
  },
  added: ['commonGovernor', 'sstBaseFrequency', 'rdt', 'nxGzip'],
  labels: [
    {
      key: 'cpu.vendor',
      example: 'amd',
      doc: 'The maker, such as `intel`, `amd`, `arm`, `ampere` or `ibm`',
      fact: 'vendor',
    },
    {
      key: 'cpu.x86-64-level',
      example: '3',
      doc: 'The highest x86-64 level that the processor can run, from 1 to 4. Code built for `x86-64-v3` needs 3',
      fact: 'x86Level',
    },
    {
      key: 'cpu.microarchitecture',
      example: 'zen4',
      doc: "The processor's generation, as archspec names it. A model that is not known gets no label",
      fact: 'microarchitecture',
    },
    {
      key: 'cpu.threads',
      example: '96',
      doc: 'The number of logical CPUs that are online',
      fact: 'threads',
    },
    {
      key: 'cpu.sockets',
      example: '2',
      doc: 'The number of sockets with a CPU online',
      fact: 'sockets',
    },
    {
      key: 'cpu.smt',
      example: 'true',
      doc: 'Whether simultaneous multithreading is in use',
      fact: 'smt',
    },
    {
      key: 'cpu.hostcaps.dev/FLAG',
      example: 'true',
      doc: 'Every core has this feature, such as `avx2` or `sve`. Only [some flags](sources.md#flags) get a label',
      fact: 'flags',
      explain: explainFlag,
      members: (f) => labelledFlags(f).map((flag) => [flag, true]),
    },
    {
      key: 'hypervisor',
      example: 'kvm',
      doc: 'The [hypervisor](sources.md#hypervisor), or `none` on bare metal',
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
