import fs from 'node:fs';
import { temporaryFile } from '../helpers/paths.js';
import { programCommand, runProgram } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';
import { ensureTools, howToGet, KUBERNETES } from '../helpers/tools.js';
import { KUBELET_STATUS } from './nodes.js';
import { median, timeToExit } from './measure.js';

const KUBECTL = {
  name: 'kubectl',
  programs: ['kubectl'],
  packages: [`kubernetes-client=${KUBERNETES}`],
};
const FLEET_COMMANDS = [
  ['status'],
  ['runtimeclass', 'audit'],
  ['runtimeclass', 'generate'],
  ['export', 'kubelet', '--all-nodes'],
  ['nfd', 'diff'],
  ['prune', '--all-nodes', '--dry-run'],
];

/** Copies of a Node that the agent has really labelled, managedFields and all. */
async function addNodes({ api }, { metadata, status }, from, to) {
  const { labels, annotations, managedFields } = metadata;
  let next = from;
  const work = async () => {
    while (next < to)
      await api.post('/api/v1/nodes', {
        metadata: { name: `fleet-${next++}`, labels, annotations, managedFields },
        status,
      });
  };
  await Promise.all(Array.from({ length: 16 }, work));
}

export async function benchCommands(scope, results, cluster) {
  const tools = ensureTools(KUBECTL);
  if (!tools) throw new Error(howToGet(KUBECTL));
  const asAdmin = ['--kubeconfig', cluster.adminKubeconfig];
  const commandFor = (args, env?) =>
    programCommand(scope, { host: 'this machine', args: [...args, ...asAdmin], env });
  const time = async (name, args, runs) => {
    const command = await commandFor(args);
    await results.time(name, { runs }, () => timeToExit(...command));
  };

  const model = new TestNode(cluster, 'fleet-0');
  await model.create({}, KUBELET_STATUS);
  await runProgram(scope, {
    host: 'this machine',
    args: ['--once', '--node-name', model.name, ...asAdmin],
  });
  await time('explain', ['explain', 'hostcaps.dev/os.id'], 9);
  await time(
    'explain --node-name',
    ['explain', 'hostcaps.dev/os.id', '--node-name', model.name],
    9,
  );
  await time('doctor', ['doctor', '--node-name', model.name], 9);

  for (const [from, to] of [
    [1, 500],
    [500, 5000],
  ]) {
    await addNodes(cluster, await model.get(), from, to);
    for (const args of FLEET_COMMANDS)
      await time(
        `${args.filter((word) => word !== '--all-nodes').join(' ')}, ${to} nodes`,
        args,
        3,
      );
  }

  const peakFile = temporaryFile(scope, '');
  const reporter = temporaryFile(
    scope,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
    'peak.cjs',
  );
  const status = await commandFor(['status'], { NODE_OPTIONS: `--require ${reporter}` });
  const [ours, theirs] = [[], []];
  for (let run = 0; run < 5; run++) {
    ours.push(await timeToExit(...status));
    theirs.push(
      await timeToExit(tools.kubectl, [...asAdmin, 'get', 'nodes'], { env: status[2].env }),
    );
  }
  const detail = `${median(ours).toFixed(0)} ms; kubectl ${median(theirs).toFixed(0)} ms`;
  results.add('status against kubectl get nodes, 5000 nodes', median(ours) / median(theirs), {
    limit: 1.5,
    unit: 'x',
    detail,
  });
  results.add('status: peak memory, 5000 nodes', fs.readFileSync(peakFile, 'utf8') / 1024, {
    limit: 200,
    unit: ' MiB',
  });
}
