import type { Host } from '../host/host.js';
import type { Probe } from './probe.js';

const ARCH_FILE = '/proc/sys/kernel/arch';

const GO_NAMES: [machine: RegExp, name: string][] = [
  [/^(x86_64|amd64)$/, 'amd64'],
  [/^(aarch64|arm64)$/, 'arm64'],
  [/^arm(v\d+\w*l)?$/, 'arm'],
  [/^i[3-6]86$/, '386'],
  [/^loongarch64$/, 'loong64'],
  [/^(ppc64le|ppc64|s390x|riscv64)$/, '$1'],
];

export const arch: Probe<{ name: string; machine: string }> = {
  name: 'arch',
  doc: `The processor architecture. The agent reads it from \`${ARCH_FILE}\`, or asks \`uname\` on kernels before 6.1.`,
  readOnce: true,
  facts: {
    name: ['string', 'The architecture as Go and Kubernetes name it, such as `amd64`'],
    machine: ['string', 'The architecture as `uname -m` prints it, such as `x86_64`'],
  },
  labels: [
    {
      key: 'arch',
      example: 'amd64',
      doc: "The kernel's architecture, as Go and Kubernetes name it",
      fact: 'name',
    },
    {
      key: 'kubernetes.io/arch',
      example: 'amd64',
      doc: 'The same value, under the standard key',
      fact: 'name',
    },
  ],
  read: ({ host }) => readArchitecture(host),
};

export async function readArchitecture(host: Host) {
  const machine = (
    host.files.about('name', () => host.files.readValue(ARCH_FILE)) ?? (await host.machine())
  )?.toLowerCase();
  if (!machine) throw new Error(`${ARCH_FILE} is missing or empty`);
  const [pattern, name] = GO_NAMES.find(([candidate]) => candidate.test(machine)) ?? [];
  if (!pattern || !name) throw new Error(`unknown architecture "${machine.slice(0, 40)}"`);
  return { name: machine.replace(pattern, name), machine };
}
