// Stores V8's bytecode for the Node.js that runs this. The build makes it CommonJS.
//
// Bytecode for everything would take longer to load than it saves, so this rehearses `--print`
// and keeps what that compiled. The rehearsal only reads files: it asks no cloud and no runtime.
import fs from 'node:fs';
import os from 'node:os';
import v8 from 'node:v8';
import { bundleRequire, cacheDirectory, compile } from './code-cache.js';

const CONFIG = `
interval: 1m
labels: { example.com/a: b }
rules: [{ name: a, when: 'os.id != "" && ["a"].exists(b, b.startsWith("a"))', labelsFrom: '{"a": os.id}' }]
`;
// Every start of the agent needs most of these, and the rehearsal has no cluster.
const WHOLE = ['lib-kubernetes-client-node-dist-config-js.cjs', 'part-agent.cjs'];

const cache = cacheDirectory(__dirname);
fs.rmSync(cache, { recursive: true, force: true });
fs.mkdirSync(cache);
fs.writeFileSync(`${cache}/config.yaml`, CONFIG);

const files = new Map<string, ReturnType<typeof compile>>();
for (const name of fs
  .readdirSync(__dirname)
  .filter((file) => /^(main|part-.*|lib-.*)\.cjs$/.test(file))) {
  // The flag goes back before any cache is made, since a cache records the flags.
  if (WHOLE.includes(name)) v8.setFlagsFromString('--no-lazy');
  files.set(name, compile(__dirname, name));
  v8.setFlagsFromString('--lazy');
}

process.on('exit', () => {
  fs.rmSync(`${cache}/config.yaml`);
  for (const { save } of files.values()) save();
});

for (const name of Object.keys(process.env))
  if (name.startsWith('HOSTCAPS_') || name === 'NODE_NAME') delete process.env[name];
process.argv.splice(
  2,
  Infinity,
  '--print',
  '-o',
  'yaml',
  '--config',
  `${cache}/config.yaml`,
  '--cloud',
  'none',
  '--cri-socket',
  `${cache}/none.sock`,
);
// Only Linux can be probed, so elsewhere the rehearsal checks the config instead.
if (process.platform !== 'linux')
  process.argv.splice(2, Infinity, 'validate', `${cache}/config.yaml`);
// The next file to be opened takes the place of standard output.
fs.closeSync(1);
fs.openSync(os.devNull, 'w');
bundleRequire(
  (name) => (files.get(name) ?? compile(__dirname, name)).script,
  require,
)('./main.cjs');
