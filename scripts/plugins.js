// The esbuild plugins that apply the tables in libraries.js.
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { CLIENT, DEFERRED, fileOf, INLINED, REPLACED, SHARED, UNUSED } from './libraries.js';

const PROMISIFIED = "[Symbol.for('nodejs.util.promisify.custom')]";

const libraryAt = (file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1];

/**
 * Keeps libraries out of the file that imports them. `standIn` gives the source of a module to take
 * a library's place, or undefined to require its file directly.
 */
export function splitOff(standIn) {
  return {
    name: 'split-off',
    setup(build) {
      // Matches the name of a package, but no path, `node:` module or `#` import.
      build.onResolve({ filter: /^[@\w][^:]*$/ }, async (args) => {
        const { path, kind, importer, resolveDir, pluginData } = args;
        if (pluginData || isBuiltin(path) || INLINED.includes(path)) return undefined;
        // A library's own file starts from one of these.
        if (kind === 'entry-point' || importer === '<stdin>') return undefined;
        if (libraryAt(importer)) {
          if (!SHARED.includes(path)) return undefined;
          const find = (from) => build.resolve(path, { kind, resolveDir: from, pluginData: true });
          // A library that has another version keeps it.
          if ((await find(resolveDir)).path !== (await find(process.cwd())).path) return undefined;
        }
        const contents = await standIn(path);
        if (contents === undefined) return { path: fileOf(path), external: true };
        return { path, namespace: 'stand-in', pluginData: contents };
      });

      build.onLoad({ filter: /./, namespace: 'stand-in' }, ({ pluginData }) => ({
        contents: pluginData,
      }));
    },
  };
}

/** A default import of `node:fs` and its like is then the module itself, and not a copy of getters. */
export const plainBuiltIns = {
  name: 'plain-built-ins',
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind, namespace, importer }) => {
      if (namespace === 'built-in') return { path, external: true };
      const isOurs = kind === 'import-statement' && !libraryAt(importer);
      return isOurs ? { path, namespace: 'built-in' } : undefined;
    });
    build.onLoad({ filter: /./, namespace: 'built-in' }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => name !== 'default');
      return {
        contents: `export { ${names.join()} } from '${path}'; export default require('${path}');`,
      };
    });
  },
};

/** Defers, replaces or leaves out parts of libraries. `onDeferred` hears of those that need a file. */
export function cutDown(onDeferred) {
  return {
    name: 'cut-down',
    setup(build) {
      build.onResolve({ filter: /^\.\/lib-.*\.cjs$/ }, ({ path }) => ({ path, external: true }));

      build.onResolve({ filter: /./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
        if (pluginData) return undefined;
        const library = libraryAt(importer);
        const resolve = (name) => build.resolve(name, { kind, resolveDir, pluginData: true });
        if (DEFERRED[library]?.includes(path))
          return { path, namespace: 'deferred', sideEffects: false };
        if (UNUSED[library]?.includes(path))
          return { path: `${path} (in ${library})`, namespace: 'unused', sideEffects: false };
        if (REPLACED[library]?.[path]) return resolve(REPLACED[library][path]);
        // The client does not declare that it has no side effects, so all of it would be kept.
        if (library === CLIENT && path.startsWith('.'))
          // Its own imports name their files exactly, and `resolve` is slow for thousands.
          return { path: join(resolveDir, path), sideEffects: false };
        const isInClient = library === CLIENT && !SHARED.includes(path);
        if (isInClient || (importer === '<stdin>' && path.startsWith(CLIENT)))
          return { ...(await resolve(path)), sideEffects: false };
        return undefined;
      });

      build.onLoad({ filter: /./, namespace: 'unused' }, ({ path }) => ({
        contents: stubFor(path),
      }));

      build.onLoad({ filter: /./, namespace: 'deferred' }, async ({ path }) => {
        if (!isBuiltin(path)) onDeferred?.(path);
        return { contents: await deferralOf(path) };
      });
    },
  };
}

/** A module that throws when it, or any export of it, is called. */
function stubFor(name) {
  const message = `${name} is left out of this build: see UNUSED in scripts/libraries.js`;
  // esbuild's import helper copies a module's own keys and keeps its prototype, so the trap is there.
  return `function stub() { throw new Error(${JSON.stringify(message)}); }
    const get = (base, key) => key in base || key === '__esModule' ? base[key] : stub;
    module.exports = Object.setPrototypeOf(stub, new Proxy(Function.prototype, { get }));`;
}

/** A module that loads the real one when an export is first used. */
async function deferralOf(name) {
  const target = isBuiltin(name) ? name : fileOf(name);
  const getters = Object.keys(await import(name))
    .filter((key) => /^\w+$/.test(key) && key !== 'default')
    .map((key) => {
      const real = `require('${target}').${key}`;
      if (!key.startsWith('exec')) return `get ${key}() { return ${real}; }`;
      // Libraries promisify these as they load.
      return `${key}: Object.assign((...args) => ${real}(...args), { ${PROMISIFIED}: (...args) => ${real}${PROMISIFIED}(...args) })`;
    });
  return `module.exports = { ${getters.join(', ')} };`;
}
