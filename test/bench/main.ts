import os from 'node:os';
import { startControlPlane } from '../helpers/control-plane.js';
import { withScope } from '../helpers/scope.js';
import { CONTROL_PLANE, ensureTools, howToGet } from '../helpers/tools.js';
import { benchAgent } from './agent.js';
import { benchCommands } from './commands.js';
import { benchLargeHosts } from './large-hosts.js';
import { Results } from './measure.js';
import { benchPrint } from './print.js';

const tools = ensureTools(CONTROL_PLANE);
if (!tools) throw new Error(howToGet(CONTROL_PLANE));

console.log(
  `Node.js ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`,
);
console.log('Times are medians, as multiples of `node -e 0`.\n');

const results = new Results();
await withScope((scope) => benchPrint(scope, results));
await withScope((scope) => benchLargeHosts(scope, results));
await withScope(async (scope) => benchAgent(scope, results, await startControlPlane(scope, tools)));
await withScope(async (scope) =>
  benchCommands(scope, results, await startControlPlane(scope, tools)),
);
process.exitCode = results.passed ? 0 : 1;
