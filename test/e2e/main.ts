// Runs each end-to-end suite, those that need a machine of their own inside sandbox.sh.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { findOnPath, PROJECT } from '../helpers/paths.js';
import { withScope } from '../helpers/scope.js';
import { CONTROL_PLANE, ensureTools, HELM, howToGet } from '../helpers/tools.js';
import { buildImages } from './image.js';
import { NODE_24, NODE_TOOLS } from './tools.js';

const SUITES = {
  policy: undefined,
  monitoring: undefined,
  package: undefined,
  systemd: 'rootful',
  node: 'rootful',
  rootless: 'rootless',
};
const SYSTEM_PROGRAMS = [
  'containerd',
  'runc',
  'crun',
  'buildah',
  'busybox',
  'ip',
  'systemctl',
  'git',
];

const missing = SYSTEM_PROGRAMS.filter((program) => !findOnPath(program));
if (missing.length > 0 || process.getuid() !== 0)
  throw new Error(`Needs root and ${SYSTEM_PROGRAMS.join(', ')}. See .ci/run.`);
const [{ node }] = [NODE_24, NODE_TOOLS, CONTROL_PLANE, HELM].map((tools) => {
  const found = ensureTools(tools);
  if (!found) throw new Error(howToGet(tools));
  return found;
});

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
await withScope(async (scope) => {
  const images = chosen.some((suite) => ['node', 'rootless'].includes(suite))
    ? await buildImages(scope, node)
    : [];
  for (const suite of chosen) {
    const sandbox = SUITES[suite] ? [path.join(PROJECT, 'test/e2e/sandbox.sh'), SUITES[suite]] : [];
    const ava = [
      process.execPath,
      'node_modules/ava/entrypoints/cli.mjs',
      '--config',
      'test/e2e/ava.config.js',
      `.cache/js/test/e2e/${suite}.e2e.js`,
    ];
    const [command, ...args] = [...sandbox, ...ava];
    const env = { ...process.env, IMAGE_ARCHIVES: images.join(':') };
    if (spawnSync(command, args, { cwd: PROJECT, stdio: 'inherit', env }).status !== 0)
      process.exitCode = 1;
  }
});
