import { startControlPlane } from '../helpers/control-plane.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { runProgram, startProgram } from '../helpers/program.js';
import { withScope } from '../helpers/scope.js';
import { TestNode } from '../helpers/test-node.js';
import { CONTROL_PLANE, ensureTools, howToGet } from '../helpers/tools.js';
import { askAboutPool } from './pool.js';

const KEY = 'hostcaps.dev/arch';
const step = (text) => console.log(`\n== ${text}`);

async function printOnly(scope) {
  console.log(`No cluster for the demo: ${howToGet(CONTROL_PLANE)}`);
  step('hostcaps --print');
  const { code, stdout, stderr } = await runProgram(scope, {
    host: 'this machine',
    args: ['--print'],
  });
  console.log(stdout + stderr);
  process.exitCode = code;
}

async function labelNode(scope, tools) {
  step('Starting a throwaway etcd and kube-apiserver on loopback');
  const cluster = await startControlPlane(scope, tools);
  const node = new TestNode(cluster, 'demo');
  await node.create();
  const watch = await node.watch(scope);
  const args = ['--kubeconfig', kubeletKubeconfig(cluster, node.name)];
  const untilLabelled = async (action) => {
    const start = performance.now();
    const [{ metadata }] = await Promise.all([watch.next((labels) => KEY in labels), action()]);
    return { labels: metadata.labels, took: `${Math.round(performance.now() - start)} ms` };
  };

  step("Running the agent with a kubelet's credentials (it asks no cloud and no runtime socket)");
  const first = await untilLabelled(() => startProgram(scope, { host: 'this machine', args }));
  console.log(`The Node "${node.name}" was labelled in ${first.took}:\n`);
  for (const [key, value] of Object.entries(first.labels)) console.log(`  ${key}=${value}`);

  step(`Removing ${KEY}`);
  const repair = await untilLabelled(() => node.label({ [KEY]: null }));
  console.log(`${KEY}=${repair.labels[KEY]} was back in ${repair.took}.`);

  await node.delete();
  step('Running the agent once on each of four made-up GPU servers');
  for (const [command, output] of await askAboutPool(scope, cluster)) {
    step(command);
    console.log(output);
  }
}

const tools = ensureTools(CONTROL_PLANE);
await withScope((scope) => (tools ? labelNode(scope, tools) : printOnly(scope)));
