// Splits our own source into parts, so that a run reads only the code that it uses. The first part
// has all that the entry point imports at once, and the named parts follow. Each other module goes
// to the part for its folder.
import path from 'node:path';
import esbuild from 'esbuild';

/** What the agent loads. Each part has these modules, and what they import that no earlier part has. */
export const AGENT_PARTS = {
  config: ['src/config/parse.ts'],
  agent: [
    'src/cli/commands/agent/agent.ts',
    'src/agent/health/server.ts',
    'src/cli/render/winston-writer.ts',
  ],
  reports: ['src/agent/reports/keeper.ts', 'src/agent/reports/writer.ts'],
  rules: ['src/rules/compile.ts'],
  objects: ['src/nfd/objects/objects.ts', 'src/agent/follow-objects.ts'],
};

const TRIAL = { platform: 'node', write: false, metafile: true, logLevel: 'error' };

/** Each part's file and modules, and esbuild's input and plugin for it. */
export async function partsOf(file, entryPoint, namedParts) {
  const modules = await modulesOf(entryPoint);
  const files = new Map();
  const assign = (module, part) => {
    if (files.has(module)) return;
    files.set(module, part);
    for (const { path: target, kind } of modules.get(module))
      if (kind !== 'dynamic-import') assign(target, part);
  };
  assign(path.normalize(entryPoint), file);
  if (files.size === modules.size)
    return [{ file, input: { entryPoints: [entryPoint] }, plugins: [] }];
  for (const [name, members] of Object.entries(namedParts))
    for (const module of members) assign(module, `part-${name}.cjs`);

  const fileOf = (module) =>
    files.get(module) ?? `part-${path.dirname(module).replaceAll(/\W+/g, '-')}.cjs`;
  /** The modules of each part that another part imports. */
  const offered = new Map([[file, new Set()]]);
  for (const [module, imports] of modules) {
    for (const { path: target } of imports.filter((each) => fileOf(each.path) !== fileOf(module)))
      offered.set(fileOf(target), new Set(offered.get(fileOf(target))).add(target));
  }
  const names = await exportsOf([...offered.values()].flatMap((members) => [...members]));
  return [...offered].map(([part, members]) => {
    // A module runs when it is first asked for, as it would in one bundle.
    const loaders = [...members]
      .toSorted((a, b) => a.localeCompare(b, 'en'))
      .map((module) => `'${module}': () => require('./${module}?offer')`);
    const start = part === file ? `require('./${entryPoint}');` : '';
    return {
      file: part,
      modules: [...modules.keys()].filter((module) => fileOf(module) === part),
      input: {
        stdin: {
          // Functions are hoisted out of their modules, so the whole file must be strict.
          contents: `'use strict'; module.exports = { ${loaders.join(', ')} }; ${start}`,
          resolveDir: '.',
        },
      },
      plugins: [linkParts(part, modules, fileOf, names)],
    };
  });
}

/** Each of our modules, and its imports of the others. */
async function modulesOf(entryPoint) {
  const { metafile } = await esbuild.build({
    ...TRIAL,
    entryPoints: [entryPoint],
    bundle: true,
    packages: 'external',
  });
  const isOurs = (module) => module in metafile.inputs && module.endsWith('.ts');
  return new Map(
    Object.entries(metafile.inputs)
      .filter(([module]) => isOurs(module))
      .map(([module, { imports }]) => [module, imports.filter((each) => isOurs(each.path))]),
  );
}

/** The names that each module exports, as a list in source code. */
async function exportsOf(entryPoints) {
  const { metafile } = await esbuild.build({ ...TRIAL, entryPoints, format: 'esm', outdir: '.' });
  return new Map(
    Object.values(metafile.outputs).map(({ entryPoint, exports }) => [entryPoint, exports.join()]),
  );
}

/**
 * Exports cross between parts as plain values, since the linter lets none be reassigned.
 * esbuild's own way makes a getter for each name in each module that imports it.
 */
function linkParts(part, modules, fileOf, names) {
  return {
    name: 'link-parts',
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ path: written, importer, namespace }) => {
        if (namespace === 'part') return { path: written, external: true };
        if (written.endsWith('?offer'))
          return { path: written.slice('./'.length, -'?offer'.length), namespace: 'offer' };
        const imports = modules.get(path.relative('.', importer)) ?? [];
        const target = imports.find(({ original }) => original === written)?.path;
        return target && fileOf(target) !== part ? { path: target, namespace: 'part' } : undefined;
      });
      build.onLoad({ filter: /./, namespace: 'offer' }, ({ path: module }) => ({
        contents: `import { ${names.get(module)} } from './${module}';
          module.exports = { ${names.get(module)} };`,
        loader: 'js',
        resolveDir: '.',
      }));
      build.onLoad({ filter: /./, namespace: 'part' }, ({ path: module }) => ({
        contents: `export const { ${names.get(module)} } = require('./${fileOf(module)}')['${module}']();`,
        loader: 'js',
      }));
    },
  };
}
