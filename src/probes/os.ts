import { parseOsRelease, unsetKeysIn } from './os-release.js';
import { ProbeError, type Probe } from './probe.js';

const RELEASE_FILES = ['/etc/os-release', '/usr/lib/os-release'];

export interface OsFacts {
  type: 'linux';
  id?: string;
  version?: string;
  versionMajor?: number;
  like?: string[];
  variant?: string;
  name?: string;
  /** A value is null if its line is cut short or too long. */
  release: Record<string, string | null> | null;
  unsetKeys: string[] | null;
}

export const os: Probe<OsFacts> = {
  name: 'os',
  doc: "The Linux distribution. The agent reads the host's `/etc/os-release`, or `/usr/lib/os-release` if the first file is missing.",
  facts: {
    type: ['string', 'The operating system, which is `linux`'],
    id: ['string', "The distribution's `ID`, such as `ubuntu`"],
    version: ['string', "The distribution's `VERSION_ID`, such as `24.04`"],
    versionMajor: ['int', 'The first number of `VERSION_ID`'],
    like: ['list', 'The distributions that this one is like, from `ID_LIKE`'],
    variant: ['string', 'The edition, from `VARIANT_ID`'],
    name: ['string', 'The name for people to read, from `PRETTY_NAME`'],
    release: ['map', 'Every key of the file, in upper case, with its value'],
    unsetKeys: ['list', 'The keys with nothing at all after their `=`'],
  },
  added: ['release', 'unsetKeys'],
  labels: [
    { key: 'os', example: 'linux', doc: 'The operating system', fact: 'type' },
    {
      key: 'kubernetes.io/os',
      example: 'linux',
      doc: 'The same value, under the standard key',
      fact: 'type',
    },
    { key: 'os.id', example: 'ubuntu', doc: "The distribution's `ID`", fact: 'id' },
    {
      key: 'os.version',
      example: '24.04',
      doc: "The distribution's `VERSION_ID`. A rolling release has none",
      fact: 'version',
    },
    {
      key: 'os.version.major',
      example: '24',
      doc: 'The first number of `VERSION_ID`',
      fact: 'versionMajor',
    },
  ],
  read({ host }) {
    if (host.isOwnContainer) {
      throw new ProbeError<OsFacts>(
        "a pod's own os-release describes its image: mount the host and pass --host-root",
        { type: 'linux', release: null, unsetKeys: null },
      );
    }
    const { files } = host;
    const file = RELEASE_FILES.find((candidate) => files.exists(candidate));
    if (!file) throw new Error(`neither ${RELEASE_FILES.join(' nor ')} exists`);
    const text = files.readValue(file) ?? '';
    const fields = parseOsRelease(text);
    const [id, version] = [fields.get('ID'), fields.get('VERSION_ID')];
    if (!id) throw new Error(`${file} has no readable ID`);
    if (version === null) throw new Error(`VERSION_ID in ${file} is cut short or too long`);
    files.evidence?.note(file, `${file}: ID=${id}`, 'id');
    for (const fact of version ? ['version', 'versionMajor'] : [])
      files.evidence?.note(file, `${file}: VERSION_ID=${version}`, fact);
    const major = /^v?(\d{1,15})(?!\d)/i.exec(version ?? '')?.[1];
    return {
      type: 'linux',
      id,
      version: version || undefined,
      versionMajor: major === undefined ? undefined : Number(major),
      like: fields.get('ID_LIKE')?.match(/\S+/g) ?? [],
      variant: fields.get('VARIANT_ID') || undefined,
      name: fields.get('PRETTY_NAME') || undefined,
      release: Object.fromEntries(fields),
      unsetKeys: unsetKeysIn(text),
    };
  },
};
