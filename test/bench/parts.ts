// Runs the parts that the arguments name, or all of them.
import os from 'node:os';
import { startControlPlane } from '../helpers/control-plane.js';
import { withScope } from '../helpers/scope.js';
import { CONTROL_PLANE, ensureTools, howToGet } from '../helpers/tools.js';
import { benchAgent } from './agent.js';
import { benchCommands } from './commands.js';
import { benchFleet } from './fleet.js';
import { benchIdle } from './idle.js';
import { benchLargeHosts } from './large-hosts.js';
import { benchLimits } from './limits.js';
import { Results } from './measure.js';
import { benchObjectFleet } from './object-fleet.js';
import { benchObjects } from './objects.js';
import { benchPrint } from './print.js';
import { benchQuestions } from './questions.js';
import { benchSoak } from './soak.js';

const tools = ensureTools(CONTROL_PLANE);
if (!tools) throw new Error(howToGet(CONTROL_PLANE));

const onCluster = (part) => async (scope, results) =>
  part(scope, results, await startControlPlane(scope, tools));

const PARTS = {
  print: benchPrint,
  hosts: benchLargeHosts,
  agent: onCluster(benchAgent),
  commands: onCluster(benchCommands),
  questions: onCluster(benchQuestions),
  fleet: onCluster(benchFleet),
  objects: onCluster(benchObjects),
  'object-fleet': onCluster(benchObjectFleet),
  soak: onCluster(benchSoak),
  limits: onCluster(benchLimits),
  idle: onCluster(benchIdle),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!names.every((name) => name in PARTS))
  throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}`);

console.log(
  `Node.js ${process.version}${process.config.variables.node_use_node_snapshot ? '' : ', built with no start-up snapshot'}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`,
);
console.log('Times are medians, as multiples of `node -e 0`.\n');

const results = new Results();
for (const name of names) await withScope((scope) => PARTS[name](scope, results));
process.exitCode = results.passed ? 0 : 1;
