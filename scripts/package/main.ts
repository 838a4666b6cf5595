// Builds release/ from dist/: a .deb, a .tar.gz, the packed chart, an SBOM and their checksums.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import manifest from '../../package.json' with { type: 'json' };
import { findOnPath, PROJECT } from '../tools.js';
import { checksumsOf } from './checksums.js';
import { debName, writeDeb } from './deb.js';
import { copyFolder, filesIn, write } from './files.js';
import { run } from './run.js';
import { chooseRuntime, type Runtime } from './runtime.js';
import { sbomOf } from './sbom.js';
import { writeTree } from './tree.js';

const OUTPUT = 'release';
const WORK = path.join(PROJECT, '.cache/package');
const NAME = `hostcaps-${manifest.version}`;
/** The date that npm gives to packed files. */
const TIME_WITHOUT_GIT = '499162500';

/** The date of every file, in seconds. It depends only on the source. */
async function sourceTime(): Promise<number> {
  const text =
    process.env.SOURCE_DATE_EPOCH ||
    (await run('git', ['log', '-1', '--format=%ct']).catch(() => TIME_WITHOUT_GIT));
  if (!/^\d+\n?$/.test(text))
    throw new Error(`SOURCE_DATE_EPOCH is not a count of seconds: ${text}`);
  return Number(text);
}

function writeArchive(folder: string, time: number, file: string) {
  const fixed = [
    '--sort=name',
    '--format=gnu',
    `--mtime=@${time}`,
    '--owner=root:0',
    '--group=root:0',
  ];
  return run('tar', [...fixed, '-czf', file, '-C', WORK, folder]);
}

async function writeRelease(runtime: Runtime, time: number): Promise<void> {
  const tree = `${NAME}-linux-${runtime.architecture}`;
  const sbom = sbomOf(runtime, time);
  write(`${OUTPUT}/${NAME}.cdx.json`, sbom);
  await writeTree(`${WORK}/${tree}`, runtime, sbom);
  fs.cpSync(`${WORK}/${tree}`, `${WORK}/deb/usr`, { recursive: true, verbatimSymlinks: true });
  // A packed chart is an archive of its folder, under the chart's name.
  copyFolder('daemonset/chart', `${WORK}/hostcaps`);
  await Promise.all([
    writeArchive(tree, time, `${OUTPUT}/${tree}.tar.gz`),
    writeArchive('hostcaps', time, `${OUTPUT}/${NAME}.tgz`),
    writeDeb(`${WORK}/deb`, runtime, time, `${OUTPUT}/${debName(runtime)}`),
  ]);
  write(`${OUTPUT}/SHA256SUMS`, checksumsOf(OUTPUT, 'sha256'));
}

const remove = (folder: string) => fs.rmSync(folder, { recursive: true, force: true });

try {
  const { node } = parseArgs({ options: { node: { type: 'string' } } }).values;
  const missing = ['dpkg-deb', 'tar', 'gzip', 'ldd'].filter((name) => !findOnPath(name));
  if (missing.length > 0) throw new Error(`packaging needs Linux with ${missing.join(' and ')}`);
  // npm runs this in the project's root, and INIT_CWD is where the user typed the path.
  const runtime = await chooseRuntime(node && path.resolve(process.env.INIT_CWD ?? '', node));
  const time = await sourceTime();
  process.umask(0o022);
  for (const folder of [OUTPUT, WORK]) remove(folder);
  await writeRelease(runtime, time);
  remove(WORK);
  console.log(`Packed Node.js ${runtime.version}, which needs ${runtime.depends.join(', ')}.`);
  for (const name of filesIn(OUTPUT)) console.log(`${OUTPUT}/${name}`);
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
