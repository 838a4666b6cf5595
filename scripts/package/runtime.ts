// Chooses the Node.js that the packages carry, and finds all that must travel with it.
import fs from 'node:fs';
import path from 'node:path';
import { findOrInstall, NODE_24 } from '../tools.js';
import { condaLicenceOf, condaPackagesOf, withoutCondaPrefix } from './conda.js';
import { copy, EXECUTABLE, readText, write } from './files.js';
import { run } from './run.js';

export interface RuntimePart {
  name: string;
  version: string;
  license: string;
  licenceText: string;
  purl: string;
}

export interface Runtime {
  node: string;
  version: string;
  /** As Debian and Kubernetes name it. */
  architecture: string;
  /** The shared libraries that travel with it. */
  libraries: string[];
  /** What it needs of the host, as Debian's packages. */
  depends: string[];
  /** Node.js itself, and the packages that its libraries are from. */
  parts: RuntimePart[];
}

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64' };
const GLIBC = /^(ld-linux.*|lib(c|dl|m|pthread|rt|util))\.so/;
/** What nodejs.org's builds take from the host, besides glibc. */
const HOST_LIBRARIES: Record<string, string> = {
  'libatomic.so.1': 'libatomic1',
  'libgcc_s.so.1': 'libgcc-s1 | libgcc1',
  'libstdc++.so.6': 'libstdc++6',
};
const LICENCE_FILES = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE'];
const HOW_TO_NAME = 'Unpack Node.js 24 from nodejs.org, and run: npm run package -- --node FOLDER';

/** The named runtime, or else this one if it is release 24 and can travel, or else conda-forge's. */
export async function chooseRuntime(named: string | undefined): Promise<Runtime> {
  if (named !== undefined) {
    if (!fs.existsSync(named)) throw new Error(`--node: ${named} does not exist`);
    return inspect(fs.statSync(named).isDirectory() ? `${named}/bin/node` : named);
  }
  if (process.version.startsWith('v24.')) {
    try {
      return await inspect(process.execPath);
    } catch (error) {
      console.error(`Trying conda-forge's Node.js, because ${(error as Error).message}`);
    }
  }
  const found = findOrInstall(NODE_24);
  if (!found)
    throw new Error(`micromamba, mamba or conda could not provide Node.js 24. ${HOW_TO_NAME}`);
  return inspect(found.node);
}

async function inspect(file: string): Promise<Runtime> {
  const node = fs.realpathSync(file);
  const prefix = path.resolve(node, '../..');
  const answer = await run(node, ['-p', 'process.versions.node + " " + process.arch']).catch(
    () => '',
  );
  const [, version, arch] = /^(\d+\.\d+\.\d+) (\w+)$/m.exec(answer) ?? [];
  if (!version || !arch) throw new Error(`${file} is no Node.js that this machine can run`);
  const architecture = ARCHITECTURES[arch];
  if (!architecture) throw new Error(`${file} is for ${arch}; packages are for amd64 and arm64`);

  const linked = await linkedLibraries(node);
  const conda = condaPackagesOf(prefix, [node, ...linked]);
  const libraries = linked.filter((each) => conda.length > 0 && each.startsWith(`${prefix}/`));
  const fromHost = linked.filter((each) => !libraries.includes(each)).map(hostPackageOf);
  const glibc = `libc6 (>= 2.${Math.max(...[node, ...libraries].flatMap(glibcMinorVersions))})`;

  const parts = conda.map((record) => ({
    name: record.name,
    version: record.version,
    license: record.license,
    licenceText: condaLicenceOf(prefix, record),
    purl: `pkg:conda/${record.name}@${record.version}?build=${record.build}&channel=conda-forge&subdir=${record.subdir}`,
  }));
  if (parts.length === 0) parts.push(singleFilePart(prefix, version));
  return { node, version, architecture, libraries, depends: [glibc, ...fromHost], parts };
}

/** All but glibc's. */
async function linkedLibraries(node: string): Promise<string[]> {
  return [...(await run('ldd', [node])).matchAll(/ => (\/.*) \(0x/g)]
    .map(([, file = '']) => path.normalize(file))
    .filter((file) => !GLIBC.test(path.basename(file)));
}

function hostPackageOf(library: string): string {
  const name = HOST_LIBRARIES[path.basename(library)];
  if (!name)
    throw new Error(`this Node.js needs ${library}, which a node may lack. ${HOW_TO_NAME}`);
  return name;
}

/** A binary names the version of each symbol that it takes from glibc. */
function glibcMinorVersions(file: string): number[] {
  const versions = fs.readFileSync(file, 'latin1').matchAll(/GLIBC_2\.(\d+)/g);
  return [...versions].map(([, minor]) => Number(minor));
}

/** Its licence file also covers the libraries that are compiled into it. */
function singleFilePart(prefix: string, version: string): RuntimePart {
  const file = LICENCE_FILES.map((name) => `${prefix}/${name}`).find((each) => fs.existsSync(each));
  if (!file) throw new Error(`Node.js's LICENSE file is not in ${prefix}. ${HOW_TO_NAME}`);
  const purl = `pkg:generic/node@${version}`;
  return { name: 'nodejs', version, license: 'MIT', licenceText: readText(file).trim(), purl };
}

/** Returns the copy's `node`. conda-forge's binaries look for their libraries in ../lib. */
export function copyRuntime({ node, libraries }: Runtime, folder: string): string {
  copy(node, `${folder}/bin/node`, EXECUTABLE);
  for (const file of libraries)
    write(`${folder}/lib/${path.basename(file)}`, withoutCondaPrefix(fs.readFileSync(file)));
  return `${folder}/bin/node`;
}
