// Splits our own source into parts, so that a run reads only the code that it uses. The first part
// has all that the entry point imports at once. Each other module goes to the part for its folder.
import path from 'node:path';
import esbuild from 'esbuild';

/** Each part's file, and esbuild's input and plugin for it. */
export async function partsOf(file, entryPoint) {
  const modules = await modulesOf(entryPoint);
  const first = new Set([path.normalize(entryPoint)]);
  for (const module of first)
    for (const { path: target, kind } of modules.get(module))
      if (kind !== 'dynamic-import') first.add(target);
  if (first.size === modules.size)
    return [{ file, input: { entryPoints: [entryPoint] }, plugins: [] }];

  const fileOf = (module) =>
    first.has(module) ? file : `part-${path.dirname(module).replaceAll(/\W+/g, '-')}.cjs`;
  /** The modules of each part that another part imports. */
  const offered = new Map([[file, new Set()]]);
  for (const [module, imports] of modules) {
    for (const { path: target } of imports.filter((each) => fileOf(each.path) !== fileOf(module)))
      offered.set(fileOf(target), new Set(offered.get(fileOf(target))).add(target));
  }
  return [...offered].map(([part, members]) => {
    // A module runs when it is first asked for, as it would in one bundle.
    const loaders = [...members]
      .toSorted((a, b) => a.localeCompare(b, 'en'))
      .map((module) => `'${module}': () => require('./${module}')`);
    const start = part === file ? `require('./${entryPoint}');` : '';
    return {
      file: part,
      input: {
        stdin: {
          // Functions are hoisted out of their modules, so the whole file must be strict.
          contents: `'use strict'; module.exports = { ${loaders.join(', ')} }; ${start}`,
          resolveDir: '.',
        },
      },
      plugins: [linkParts(part, modules, fileOf)],
    };
  });
}

/** Each of our modules, and its imports of the others. */
async function modulesOf(entryPoint) {
  const { metafile } = await esbuild.build({
    entryPoints: [entryPoint],
    bundle: true,
    packages: 'external',
    platform: 'node',
    write: false,
    metafile: true,
    logLevel: 'error',
  });
  return new Map(
    Object.entries(metafile.inputs).map(([module, { imports }]) => [
      module,
      imports.filter(({ path: target }) => target in metafile.inputs),
    ]),
  );
}

function linkParts(part, modules, fileOf) {
  return {
    name: 'link-parts',
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ path: written, importer, namespace }) => {
        if (namespace === 'part') return { path: written, external: true };
        const imports = modules.get(path.relative('.', importer)) ?? [];
        const target = imports.find(({ original }) => original === written)?.path;
        return target && fileOf(target) !== part ? { path: target, namespace: 'part' } : undefined;
      });
      build.onLoad({ filter: /./, namespace: 'part' }, ({ path: module }) => ({
        contents: `module.exports = require('./${fileOf(module)}')['${module}']();`,
        loader: 'js',
      }));
    },
  };
}
