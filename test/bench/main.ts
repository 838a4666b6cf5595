// Starts the benchmark on Node.js 24, in a mount namespace that is laid out as the chart's pod is.
import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterScript } from '../helpers/namespaces.js';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { withScope } from '../helpers/scope.js';
import { ensureTools, howToGet, NODE_24 } from '../helpers/tools.js';
import { POD_ROOT_SCRIPT } from './pod.js';

const node = process.version.startsWith('v24.') ? process.execPath : ensureTools(NODE_24)?.node;
if (!node) throw new Error(howToGet(NODE_24));
execFileSync(node, [path.join(PROJECT, 'dist/write-bytecode.cjs')], { env: {} });

await withScope(async (scope) => {
  const namespaces = process.getuid() === 0 ? '-m' : '-Urm';
  const [command, ...args] = [
    ...afterScript(namespaces, POD_ROOT_SCRIPT, temporaryDirectory(scope)),
    node,
    fileURLToPath(new URL('parts.js', import.meta.url)),
    ...process.argv.slice(2),
  ];
  process.exitCode =
    spawnSync(command, args, {
      stdio: 'inherit',
      env: { ...process.env, BENCH_UID: String(process.getuid()) },
    }).status ?? 1;
});
