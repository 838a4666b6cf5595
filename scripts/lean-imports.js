// An esbuild plugin that keeps libraries from loading what a run does not use.
import { isBuiltin } from 'node:module';

const CLIENT = '@kubernetes/client-node';

// Imported at once, but needed only for proxies, credential plugins or the typed APIs.
const DEFERRED = {
  [CLIENT]: [
    'undici',
    'openid-client',
    'socks',
    'socks-proxy-agent',
    'hpagent',
    'jsonpath-plus',
    'node:child_process',
  ],
  commander: ['node:child_process'],
};

/** `bundle` builds a deferred library into a file of its own. */
export function leanImports(bundle) {
  return {
    name: 'lean-imports',
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
        const library = Object.keys(DEFERRED).find((name) =>
          importer.includes(`node_modules/${name}/`),
        );
        if (DEFERRED[library]?.includes(path))
          return { path, namespace: 'deferred', sideEffects: false };
        if (importer.endsWith(`${CLIENT}/dist/config.js`) && path === './gen/index.js')
          return { path, namespace: 'config-needs', pluginData: resolveDir };
        if (pluginData || (library !== CLIENT && path !== CLIENT)) return undefined;
        // The client does not declare that it has no side effects, so all of it would be kept.
        return {
          ...(await build.resolve(path, { kind, resolveDir, pluginData: true })),
          sideEffects: false,
        };
      });

      // What KubeConfig takes from the index of all the typed APIs.
      build.onLoad({ filter: /./, namespace: 'config-needs' }, ({ pluginData: resolveDir }) => ({
        contents: "export * from './gen/configuration.js'; export * from './gen/servers.js';",
        resolveDir,
      }));

      build.onLoad({ filter: /./, namespace: 'deferred' }, async ({ path: name }) => {
        const target = isBuiltin(name) ? name : `./lib-${name}.cjs`;
        if (!isBuiltin(name)) {
          await bundle({
            entryPoints: [name],
            minify: true,
            keepNames: true,
            outfile: `dist/${target}`,
          });
        }
        const getters = Object.keys(await import(name))
          .filter((key) => /^\w+$/.test(key) && key !== 'default')
          .map((key) => `get ${key}() { return require('${target}').${key}; }`);
        return { contents: `module.exports = { ${getters.join(', ')} };` };
      });
    },
  };
}
