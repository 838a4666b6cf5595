// Runs the end-to-end suites that are named, or else all, each in the isolation that it needs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { findOnPath, PROJECT } from '../helpers/paths.js';
import { withScope } from '../helpers/scope.js';
import { CONTROL_PLANE, ensureTools, HELM, howToGet, NODE_24 } from '../helpers/tools.js';
import { buildImages } from './image.js';
import { chosenArchitectures, MACHINES } from './kernel/machines.js';
import { ensureSystem } from './kernel/system.js';
import { NODE_TOOLS } from './tools.js';

const sandbox = (kind) => [path.join(PROJECT, 'test/e2e/sandbox.sh'), kind];
const EMPTY_NETWORK = 'unshare --net --pid --fork --kill-child --mount-proc env EMPTY_NETWORK=1';
const SUITES = {
  policy: [],
  monitoring: [],
  package: [],
  systemd: sandbox('rootful'),
  release: sandbox('rootful'),
  node: sandbox('rootful'),
  nfd: sandbox('rootful'),
  rootless: sandbox('rootless'),
  kernel: EMPTY_NETWORK.split(' '),
};
const NODE_PROGRAMS = ['containerd', 'runc', 'crun', 'buildah', 'systemctl', 'git', 'dpkg'];
const KERNEL_PROGRAMS = [
  ...chosenArchitectures().map((arch) => MACHINES[arch].qemu),
  'swtpm',
  'cpio',
  'depmod',
  'apt-get',
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const unknown = chosen.find((suite) => !Object.hasOwn(SUITES, suite));
if (unknown) throw new Error(`${unknown} is none of ${Object.keys(SUITES).join(', ')}.`);
const hasKernel = chosen.includes('kernel');
const hasOthers = chosen.some((suite) => suite !== 'kernel');

const programs = ['busybox', 'ip'];
if (hasOthers) programs.push(...NODE_PROGRAMS);
if (hasKernel) programs.push(...KERNEL_PROGRAMS);
if (!programs.every(findOnPath) || process.getuid() !== 0)
  throw new Error(`Needs root and ${programs.join(', ')}. See .ci/run.`);
const [{ node }] = [NODE_24, CONTROL_PLANE, HELM, ...(hasOthers ? [NODE_TOOLS] : [])].map(
  (tools) => {
    const found = ensureTools(tools);
    if (!found) throw new Error(howToGet(tools));
    return found;
  },
);

await withScope(async (scope) => {
  const images = chosen.some((suite) => ['node', 'nfd', 'rootless'].includes(suite))
    ? await buildImages(scope, node)
    : [];
  if (hasKernel) for (const arch of chosenArchitectures()) await ensureSystem(scope, arch);
  const run = (suite, env = {}) => runSuite(suite, { IMAGE_ARCHIVES: images.join(':'), ...env });
  for (const suite of chosen) {
    // The emulated machines spend most of their time waiting, so they run side by side.
    if (suite === 'kernel')
      await Promise.all(chosenArchitectures().map((arch) => run(suite, { HOSTCAPS_GUEST: arch })));
    else await run(suite);
  }
});

async function runSuite(suite, variables) {
  const [command, ...args] = [
    ...SUITES[suite],
    process.execPath,
    'node_modules/ava/entrypoints/cli.mjs',
    '--config',
    'test/e2e/ava.config.js',
    `.cache/js/test/e2e/${suite}.e2e.js`,
  ];
  const env = { ...process.env, ...variables };
  const [code] = await once(spawn(command, args, { cwd: PROJECT, stdio: 'inherit', env }), 'exit');
  if (code !== 0) process.exitCode = 1;
}
