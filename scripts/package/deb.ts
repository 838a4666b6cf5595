// Turns the shared tree into a Debian package.
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import manifest from '../../package.json' with { type: 'json' };
import { checksumsOf } from './checksums.js';
import { copy, EXECUTABLE, filesIn, link, replaceIn, write } from './files.js';
import { run } from './run.js';
import type { Runtime } from './runtime.js';

const SOURCE = 'scripts/package/debian';
const MAINTAINER = 'hostcaps maintainers <maintainers@hostcaps.invalid>';
/** To dpkg, 1.0.0~rc.1 comes before 1.0.0, and 1.0.0-rc.1 after it. */
const VERSION = manifest.version.replace('-', '~');

export const debName = ({ architecture }: Runtime) => `hostcaps_${VERSION}_${architecture}.deb`;

/** `root` holds the shared tree as usr/, which this changes. */
export async function writeDeb(root: string, runtime: Runtime, time: number, file: string) {
  useFixedPaths(`${root}/usr`);
  addDebianFiles(`${root}/usr`, time);
  const [control, checksums] = [controlOf(root, runtime), checksumsOf(root, 'md5')];
  write(`${root}/DEBIAN/control`, control);
  write(`${root}/DEBIAN/md5sums`, checksums);
  for (const script of ['postinst', 'prerm', 'postrm'])
    copy(`${SOURCE}/${script}`, `${root}/DEBIAN/${script}`, EXECUTABLE);
  // Every dpkg reads gzip, and xz would take over a minute.
  await run('dpkg-deb', ['--root-owner-group', '-Zgzip', '-z6', '--build', root, file], {
    env: { SOURCE_DATE_EPOCH: String(time) },
  });
}

/** Here every path is known, so a start needs no shell, and nothing on PATH can take its place. */
function useFixedPaths(usr: string): void {
  const launcher = `${usr}/lib/hostcaps/hostcaps.cjs`;
  replaceIn(launcher, /^#!\/usr\/bin\/env node\n/, '#!/usr/lib/hostcaps/runtime/bin/node\n');
  fs.chmodSync(launcher, EXECUTABLE);
  fs.rmSync(`${usr}/bin/hostcaps`);
  link('../lib/hostcaps/hostcaps.cjs', `${usr}/bin/hostcaps`);
  for (const unit of ['hostcaps.service', 'hostcaps-once.service'])
    replaceIn(`${usr}/lib/systemd/system/${unit}`, /\/usr\/bin\/env hostcaps/, '/usr/bin/hostcaps');
}

function addDebianFiles(usr: string, time: number): void {
  for (const manager of ['system', 'user'])
    copy(`${SOURCE}/preset`, `${usr}/lib/systemd/${manager}-preset/90-hostcaps.preset`);
  copy(`${SOURCE}/lintian-overrides`, `${usr}/share/lintian/overrides/hostcaps`);
  copy(`${SOURCE}/copyright`, `${usr}/share/doc/hostcaps/copyright`);
  const date = new Date(time * 1000).toUTCString().replace('GMT', '+0000');
  const changelog = `hostcaps (${VERSION}) unstable; urgency=medium

  * CHANGELOG.md lists the changes.

 -- ${MAINTAINER}  ${date}
`;
  write(`${usr}/share/doc/hostcaps/changelog.gz`, gzipSync(changelog, { level: 9 }));
}

function controlOf(root: string, runtime: Runtime): string {
  const sizes = filesIn(root).map((name) => Math.ceil(fs.statSync(`${root}/${name}`).size / 1024));
  return `Package: hostcaps
Version: ${VERSION}
Architecture: ${runtime.architecture}
Maintainer: ${MAINTAINER}
Installed-Size: ${sizes.reduce((sum, size) => sum + size)}
Depends: ${runtime.depends.join(', ')}
Section: admin
Priority: optional
Description: ${manifest.description}
 The agent labels a Node with its host's system, hardware, cloud and container
 runtime. The same program answers questions about a fleet, also as a kubectl
 plugin. This package holds its own Node.js ${runtime.version}.
`;
}
