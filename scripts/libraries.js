// How each library is cut down, so that a run loads only what it uses. Each line is here because
// a limit in docs/performance.md needs it.

export const CLIENT = '@kubernetes/client-node';

/** Needed by every run, or too small to be worth a file. */
export const INLINED = [
  'commander',
  '@sindresorhus/fnv1a',
  'fastest-levenshtein',
  'proxy-from-env',
];

/** Imported at once, but needed only for proxies, plugins or shell commands. They load on first use. */
export const DEFERRED = {
  [CLIENT]: ['socks-proxy-agent', 'hpagent', 'jsonpath-plus'],
  commander: ['node:child_process'],
  systeminformation: ['node:child_process'],
};

/** Imported, but only for features that we never call. They are left out, and a call throws. */
export const UNUSED = {
  // We bring our own transport, and call openid-client ourselves.
  [CLIENT]: ['undici', 'socks', 'openid-client'],
};

/** The package's own production build, without the colour libraries of its debug output. */
export const REPLACED = {
  winston: { '@dabh/diagnostics': '@dabh/diagnostics/node/production.js' },
};

/** Shared between libraries, so bundled once. */
export const SHARED = ['js-yaml'];

/** Entry points that load together, and so share a file. */
const COMPANIONS = {
  '@bufbuild/cel/ext': '@bufbuild/cel',
  '@bufbuild/protobuf/reflect': '@bufbuild/cel',
  '@bufbuild/protobuf/wkt': '@bufbuild/cel',
  'systeminformation/linux/npu': 'systeminformation/linux/chassis',
};

export const fileOf = (name) =>
  `./lib-${(COMPANIONS[name] ?? name).replaceAll(/\W+/g, '-').replace(/^-/, '')}.cjs`;
