// Asks esbuild what a library exports, and which of those exports a bundle uses.
import esbuild from 'esbuild';
import { cutDown, splitOff } from './plugins.js';

const MARK = 'used:';
const TRIAL = { bundle: true, platform: 'node', write: false, metafile: true, logLevel: 'error' };

const known = new Map();

/** Empty for CommonJS, whose exports are not known until it runs, and which is bundled whole. */
export function exportsOf(library) {
  if (!known.has(library)) known.set(library, findExports(library));
  return known.get(library);
}

async function findExports(library) {
  const { metafile } = await esbuild.build({
    ...TRIAL,
    entryPoints: [library],
    format: 'esm',
    plugins: [cutDown()],
  });
  const [{ entryPoint, exports }] = Object.values(metafile.outputs);
  return metafile.inputs[entryPoint].format === 'esm' ? exports : [];
}

/**
 * The exports that survive tree-shaking, by library. A metafile lists paths but no names, so this
 * builds with stand-ins in which each export requires a path that names it.
 */
export async function usedExports(options) {
  const marks = [];
  const standIn = async (library) => {
    const functions = (await exportsOf(library)).map((name) => {
      const id = marks.push([library, name]) - 1;
      return `function f${id}() { require('${MARK}${id}'); } export { f${id} as ${JSON.stringify(name)} };`;
    });
    return functions.join('\n') || undefined;
  };
  const { metafile } = await esbuild.build({
    ...options,
    ...TRIAL,
    external: [`${MARK}*`],
    plugins: [...options.plugins, cutDown(), splitOff(standIn)],
  });
  const used = new Map();
  for (const { path } of Object.values(metafile.outputs)[0].imports) {
    if (!path.startsWith(MARK)) continue;
    const [library, name] = marks[Number(path.slice(MARK.length))];
    used.set(library, [...(used.get(library) ?? []), name]);
  }
  return used;
}
