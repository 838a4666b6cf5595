// Bundles entry points into dist/, with a file for each part of them and each library that they reach.
import esbuild from 'esbuild';
import { exportsOf, usedExports } from './exports.js';
import { fileOf } from './libraries.js';
import { partsOf } from './parts.js';
import { cutDown, plainBuiltIns, splitOff } from './plugins.js';

// CommonJS starts sooner than ES modules. A dynamic import becomes a module that runs on first use.
const OPTIONS = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  supported: { 'dynamic-import': false },
  minify: true,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
};

/** `entryPoints` maps each file to its source. Returns esbuild's metafiles. */
export async function bundle(entryPoints, namedParts = {}) {
  const metafiles = new Map();
  /** The exports that are used, by library. */
  const libraries = new Map();
  /** A file comes back here when a later one needs more of it. */
  const pending = new Set();

  function need(library, names) {
    const known = libraries.get(library);
    if (known && names.every((name) => known.has(name))) return;
    libraries.set(library, new Set([...(known ?? []), ...names]));
    pending.add(fileOf(library));
  }

  async function write(file, input, plugins = []) {
    const [imported, deferred] = [new Set(), new Set()];
    const options = { ...OPTIONS, ...input, plugins, outfile: `dist/${file}` };
    const { metafile, warnings } = await esbuild.build({
      ...options,
      plugins: [
        ...plugins,
        cutDown((library) => deferred.add(library)),
        plainBuiltIns,
        splitOff((library) => (imported.add(library), linkTo(library))),
      ],
    });
    // A warning is of code that would fail only when it runs, such as an import that is undefined.
    if (warnings.length > 0) throw new Error(`esbuild warned about dist/${file}`);
    metafiles.set(file, metafile);

    const used = imported.size > 0 ? await usedExports(options) : new Map();
    for (const library of imported) need(library, used.get(library) ?? []);
    for (const library of deferred) need(library, await exportsOf(library));
  }

  for (const entry of Object.entries(entryPoints))
    for (const { file, input, plugins } of await partsOf(...entry, namedParts))
      await write(file, input, plugins);
  for (const file of pending) {
    pending.delete(file);
    const members = [...libraries].filter(([library]) => fileOf(library) === file);
    await write(file, await inputOf(members));
  }
  return [...metafiles.values()];
}

const reExport = (names, from) =>
  `export { ${names.map((name) => JSON.stringify(name)).join(', ')} } from '${from}';`;

/** A module that stands for a library, and takes its exports from the library's file. */
async function linkTo(library) {
  const names = await exportsOf(library);
  return names.length > 0 ? reExport(names, fileOf(library)) : undefined;
}

/** The source of the file that holds these libraries. */
async function inputOf(members) {
  const lines = [];
  for (const [library, used] of members) {
    const names = await exportsOf(library);
    if (names.length > 0)
      lines.push(
        reExport(
          names.filter((name) => used.has(name)),
          library,
        ),
      );
    else if (members.length > 1) lines.push(`export * from '${library}';`);
    // As an entry point, CommonJS keeps its `module.exports`, which may be a function.
    else return { entryPoints: [library] };
  }
  // Imports are found in no fixed order, and every build should give the same bytes.
  return { stdin: { contents: lines.toSorted().join('\n'), resolveDir: '.' } };
}
