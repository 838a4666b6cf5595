// What a runtime from conda-forge needs before it can leave the folder that it was installed in.
import fs from 'node:fs';
import { filesIn, readText } from './files.js';

/** A file of conda-meta/. */
export interface CondaPackage {
  name: string;
  version: string;
  build: string;
  subdir: string;
  license: string;
  files: string[];
  extracted_package_dir: string;
}

const GPL_3 = '/usr/share/common-licenses/GPL-3';

/** The packages that installed these files. There are none if conda did not make the prefix. */
export function condaPackagesOf(prefix: string, files: string[]): CondaPackage[] {
  const records = `${prefix}/conda-meta`;
  if (!fs.existsSync(records)) return [];
  return filesIn(records)
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readText(`${records}/${name}`)) as CondaPackage)
    .filter((record) => record.files.some((file) => files.includes(`${prefix}/${file}`)));
}

/** conda leaves most licence texts in its cache of unpacked packages, and installs a few. */
export function condaLicenceOf(prefix: string, record: CondaPackage): string {
  const info = `${record.extracted_package_dir}/info`;
  if (!fs.existsSync(info))
    throw new Error(
      `cannot read the licence of ${record.name} in ${info}. ` +
        `Delete ${prefix} and install it again, or name another runtime with --node.`,
    );
  const cached = filesIn(info).filter((name) => name.startsWith('licenses/'));
  const installed = record.files.filter((name) => name.startsWith('share/licenses/'));
  const files = [
    ...cached.map((name) => `${info}/${name}`),
    ...installed.map((name) => `${prefix}/${name}`),
    // GCC's libraries bring only their exception to the GPL.
    ...(record.license.startsWith('GPL-3.0') && fs.existsSync(GPL_3) ? [GPL_3] : []),
  ];
  const origin = `From conda-forge's build ${record.build}, whose recipe names the source code.`;
  return [origin, ...files.map((file) => readText(file).trim())].join('\n\n');
}

/**
 * conda writes its prefix into OpenSSL, which would then load its config, and any code that the
 * config names, from that path on every node. /etc/ssl is what nodejs.org's builds use.
 */
export function withoutCondaPrefix(binary: Buffer): Buffer {
  const bytes = binary.toString('latin1');
  const prefix = /OPENSSLDIR: "([^"]+)\/ssl"/.exec(bytes)?.[1];
  if (!prefix) return binary;
  const moved = Buffer.from(binary);
  for (let start = bytes.indexOf(prefix); start >= 0;) {
    const end = bytes.indexOf('\0', start);
    const text = bytes.slice(start, end).replaceAll(prefix, '/etc');
    if (text.length > end - start) throw new Error(`the path ${prefix} is too short to replace`);
    moved.fill(0, start, end).write(text, start, 'latin1');
    start = bytes.indexOf(prefix, end);
  }
  return moved;
}
