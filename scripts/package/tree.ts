// The files that the .deb and the .tar.gz share, laid out as under /usr.
import fs from 'node:fs';
import { copy, copyFolder, EXECUTABLE, filesIn, link, write } from './files.js';
import { run } from './run.js';
import { copyRuntime, type Runtime } from './runtime.js';

/** Each shell loads a command's completions from a file that is named after the command. */
const COMPLETIONS = {
  bash: ['bash-completion/completions/hostcaps', 'bash-completion/completions/kubectl-hostcaps'],
  zsh: ['zsh/vendor-completions/_hostcaps'],
  fish: [
    'fish/vendor_completions.d/hostcaps.fish',
    'fish/vendor_completions.d/kubectl-hostcaps.fish',
  ],
};

export async function writeTree(root: string, runtime: Runtime, sbom: string): Promise<void> {
  const program = `${root}/lib/hostcaps`;
  const node = copyRuntime(runtime, `${program}/runtime`);
  for (const name of filesIn('dist').filter((file) => file.endsWith('.cjs')))
    copy(`dist/${name}`, `${program}/${name}`);
  await writeBytecode(node, runtime.version, program);

  copyFolder('scripts/package/bin', `${root}/bin`, EXECUTABLE);
  link('hostcaps', `${root}/bin/kubectl-hostcaps`);
  for (const [shell, files] of Object.entries(COMPLETIONS)) {
    const script = await run(node, [`${program}/hostcaps.cjs`, 'completion', shell]);
    for (const file of files) write(`${root}/share/${file}`, script);
  }
  for (const name of filesIn('systemd')) copy(`systemd/${name}`, `${root}/${placeOf(name)}`);
  writeDocuments(`${root}/share/doc/hostcaps`, runtime, sbom);
}

/**
 * Bytecode holds the path of its source, and hashes with a random seed. A fixed path and
 * --predictable give the same bytes each time. Older releases of V8 refuse what that flag made.
 */
async function writeBytecode(node: string, version: string, program: string): Promise<void> {
  const flags = Number.parseInt(version) >= 24 ? ['--predictable'] : [];
  const script = ['--preserve-symlinks-main', '/proc/self/cwd/write-bytecode.cjs'];
  await run(node, [...flags, ...script], { cwd: program });
  fs.rmSync(`${program}/write-bytecode.cjs`);
}

/** Where a file of systemd/ goes. Those that are not units are examples and manifests. */
function placeOf(name: string): string {
  if (name.startsWith('user/')) return `lib/systemd/${name}`;
  return /\.(service|timer)$/.test(name) ? `lib/systemd/system/${name}` : `share/hostcaps/${name}`;
}

function writeDocuments(folder: string, { parts }: Runtime, sbom: string): void {
  for (const name of ['LICENSE', 'README.md', 'CHANGELOG.md']) copy(name, `${folder}/${name}`);
  copyFolder('docs', `${folder}/docs`);
  copy('dist/THIRD-PARTY-LICENSES.txt', `${folder}/THIRD-PARTY-LICENSES.txt`);
  const licences = parts.map(
    ({ name, version, license, licenceText }) =>
      `${'='.repeat(80)}\n${name} ${version}: ${license}\n\n${licenceText}\n`,
  );
  write(`${folder}/RUNTIME-LICENSES.txt`, licences.join('\n'));
  write(`${folder}/sbom.cdx.json`, sbom);
}
