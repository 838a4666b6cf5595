import { programCommand, runProgram } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';
import { largeFleet, SIZES } from './large-fleet.js';
import { timeToExit } from './measure.js';
import { KUBELET_STATUS } from './nodes.js';

const FLEET_COMMANDS = [
  ['runtimeclass', 'audit'],
  ['runtimeclass', 'generate'],
  ['export', 'kubelet', '--all-nodes'],
  ['nfd', 'diff'],
  ['prune', '--all-nodes', '--dry-run'],
];

export async function benchCommands(scope, results, cluster) {
  const asAdmin = ['--kubeconfig', cluster.adminKubeconfig];
  const time = async (name, args, runs) => {
    const command = await programCommand(scope, {
      host: 'this machine',
      args: [...args, ...asAdmin],
    });
    await results.time(name, { runs }, () => timeToExit(...command));
  };

  const node = new TestNode(cluster, 'this-machine');
  await node.create({}, KUBELET_STATUS);
  const named = ['--node-name', node.name];
  await runProgram(scope, { host: 'this machine', args: ['--once', ...named, ...asAdmin] });
  await time('explain', ['explain', 'hostcaps.dev/os.id'], 9);
  await time('explain --node-name', ['explain', 'hostcaps.dev/os.id', ...named], 9);
  await time('doctor', ['doctor', ...named], 9);
  await node.delete();

  const growTo = await largeFleet(scope, cluster);
  for (const size of SIZES) {
    await growTo(size);
    for (const args of FLEET_COMMANDS)
      await time(
        `${args.filter((word) => word !== '--all-nodes').join(' ')}, ${size} nodes`,
        args,
        3,
      );
  }
}
