import { messageOf } from '../model/errors.js';
import type { Host } from '../host/host.js';
import { readKernelRelease } from './kernel.js';
import { UnavailableError, type Probe } from './probe.js';
import { orUnknown, unlessDenied } from './sysfs.js';

const COMPRESSED = '/proc/config.gz';
const SOURCES = '/usr/src/linux/.config';
const MAX_CONFIG_BYTES = 4 * 1024 * 1024;

export interface KconfigFacts {
  options: Record<string, string>;
}

export const kconfig: Probe<KconfigFacts> = {
  name: 'kconfig',
  doc: `The options that the kernel was built with. The agent reads \`${COMPRESSED}\`, or [another copy of the running kernel's config](sources.md#kernel-config).`,
  readOnce: true,
  facts: {
    options: [
      'map',
      'Each option that is set, without `CONFIG_`, and its value, such as `y` or `m`',
    ],
  },
  labels: [],
  async read({ host }) {
    const [file, text] = await findConfig(host);
    const lines = text.match(/^CONFIG_\w+=.*/gm);
    if (!lines) throw new Error(`${file} sets no option`);
    // There are up to ten thousand, so this avoids an array for each.
    const options: Record<string, string> = {};
    lines.forEach((line) => {
      const equals = line.indexOf('=');
      const value = line.slice(equals + 1).trim();
      options[line.slice('CONFIG_'.length, equals)] = value.startsWith('"')
        ? value.slice(1, -1)
        : value;
    });
    return { options };
  },
};

async function findConfig(host: Host): Promise<[file: string, text: string]> {
  const compressed = unlessDenied(() => host.files.readBytes(COMPRESSED, MAX_CONFIG_BYTES));
  if (compressed) {
    const text = await host.gunzip(compressed, MAX_CONFIG_BYTES).catch((error) => {
      throw new Error(`cannot unpack ${COMPRESSED}: ${messageOf(error)}`);
    });
    return [COMPRESSED, text];
  }
  const { version: release, major, minor } = readKernelRelease(host.files);
  for (const file of [
    `/boot/config-${release}`,
    `/usr/lib/modules/${release}/config`,
    `/lib/modules/${release}/config`,
    `/usr/lib/ostree-boot/config-${release}`,
    `/usr/lib/kernel/config-${release}`,
    `/usr/src/linux-headers-${release}/.config`,
    `/usr/src/linux-${release}/.config`,
    `/lib/modules/${release}/build/.config`,
  ]) {
    const text = readCopy(host, file);
    if (text !== undefined) return [file, text];
  }
  // These sources may be those of another kernel, which the file's heading then names.
  const text = readCopy(host, SOURCES);
  const series = /^# Linux\S* (\d+\.\d+)/m.exec(text ?? '')?.[1] ?? `${major}.${minor}`;
  if (text !== undefined && series === `${major}.${minor}`) return [SOURCES, text];
  throw new UnavailableError("found no copy of the kernel's config");
}

/** Links to a kernel's sources often outlive them, so one that leads nowhere is passed over. */
function readCopy({ files }: Host, file: string): string | undefined {
  if (!orUnknown(() => files.exists(file))) return undefined;
  return unlessDenied(() => files.read(file, MAX_CONFIG_BYTES)) ?? undefined;
}
