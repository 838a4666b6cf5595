import type { HostFiles } from '../host/files.js';
import { canonicalName, parseCmdline } from './cmdline.js';
import type { Demand } from './demand.js';
import { withUnnamedValues, type MapFact } from './private-values.js';
import type { Probe } from './probe.js';
import { orUnknown } from './sysfs.js';

const RELEASE_FILE = '/proc/sys/kernel/osrelease';
const CMDLINE_FILE = '/proc/cmdline';
const MAX_CMDLINE_BYTES = 1024 * 1024;

interface KernelRelease {
  version: string;
  major: number;
  minor: number;
  level: number;
}

export interface KernelFacts extends KernelRelease {
  cmdline: MapFact | null;
}

export const kernel: Probe<KernelFacts> = {
  name: 'kernel',
  doc: `The running kernel. The agent reads \`${RELEASE_FILE}\` and \`${CMDLINE_FILE}\`.`,
  readOnce: true,
  facts: {
    version: ['string', 'The release, as `uname -r` prints it'],
    major: ['int', 'The major version'],
    minor: ['int', 'The minor version'],
    level: ['int', 'The major version × 1000, plus the minor version'],
    cmdline: [
      'map',
      'Each boot parameter. A bare word has the value `""`; other values are [private](rules.md#private-facts)',
    ],
  },
  added: ['cmdline'],
  labels: [
    {
      key: 'kernel.version',
      example: '6.12.38_deb13-amd64',
      doc: 'The release, as `uname -r` gives it',
      fact: 'version',
    },
    { key: 'kernel.major', example: '6', doc: 'The major version', fact: 'major' },
    { key: 'kernel.minor', example: '12', doc: 'The minor version', fact: 'minor' },
    {
      key: 'kernel.level',
      example: '6012',
      doc: 'The major version × 1000, plus the minor. `Gt` with `6005` selects Linux 6.6 and later',
      fact: 'level',
    },
  ],
  read: ({ host: { files }, demand }) => ({
    ...readKernelRelease(files),
    cmdline: demand.wants('cmdline')
      ? files.about('cmdline', () => readCmdline(files, demand))
      : null,
  }),
};

function readCmdline(files: HostFiles, demand: Demand): MapFact | null {
  // Not readValue, which would quote the whole line as evidence.
  const text = orUnknown(() => files.read(CMDLINE_FILE, MAX_CMDLINE_BYTES));
  // The kernel ends even an empty line with a newline.
  if (!text) return null;
  const parameters = parseCmdline(text.replace(/\0$/, ''));
  const named = new Set(demand.namedUnder('cmdline').map(canonicalName));
  const shown = Array.from(parameters, ([name, value]) => [
    name,
    value === '' || named.has(canonicalName(name)) ? value : null,
  ]);
  return withUnnamedValues(Object.fromEntries(shown) as MapFact, parameters);
}

export function readKernelRelease(files: HostFiles): KernelRelease {
  const version = files.readValue(RELEASE_FILE);
  if (version === undefined) throw new Error(`${RELEASE_FILE} is missing`);
  const match = /^(\d{1,3})\.(\d{1,3})(?!\d).{0,256}$/.exec(version);
  if (!match) throw new Error(`${RELEASE_FILE} does not hold a kernel version`);
  const [major, minor] = [Number(match[1]), Number(match[2])];
  return { version, major, minor, level: major * 1000 + minor };
}
