import fs from 'node:fs';
import { createHostTree } from '../helpers/host-tree.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { startProcess } from '../helpers/processes.js';
import { programCommand } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';
import { eventually, sleep } from '../helpers/wait.js';
import { timed, timeToExit } from './measure.js';
import { manyLabels } from './print.js';

const KEY = 'hostcaps.dev/kernel.version';
const isLabelled = (labels) => KEY in labels;

// As large as a kubelet's Node gets: it lists 50 images.
export const KUBELET_STATUS = {
  images: Array.from({ length: 50 }, (_, index) => ({
    names: [
      `example.com/team/image-${index}@sha256:${'0'.repeat(64)}`,
      `example.com/team/image-${index}:v1`,
    ],
    sizeBytes: 1e8,
  })),
};

export async function benchAgent(scope, results, cluster) {
  let count = 0;
  const prepare = async (args = [], config?) => {
    const node = new TestNode(cluster, `bench-${count++}`);
    await node.create({}, KUBELET_STATUS);
    const kubeconfig = kubeletKubeconfig(cluster, node.name);
    const command = await programCommand(scope, {
      host: 'this machine',
      config,
      args: ['--kubeconfig', kubeconfig, ...args],
    });
    return { node, command, watch: await node.watch(scope) };
  };
  const features = createHostTree(scope, {}, {});
  const startToLabels = async (config?) => {
    const { node, command, watch } = await prepare(['--features-dir', features.root], config);
    let agent;
    const time = await timed(() => {
      agent = startProcess(scope, ...command);
      return watch.next(isLabelled);
    });
    return { time, agent, node, watch };
  };
  const startAndStop = async (config?) => {
    const { time, agent } = await startToLabels(config);
    await agent.stop();
    return time;
  };

  await results.time('Start to labels on the Node', { limit: 5 }, () => startAndStop());
  await results.time('Start to labels, 500 labels in the config', {}, () =>
    startAndStop({ labels: manyLabels(500) }),
  );
  for (const flag of ['--once', '--dry-run']) {
    await results.time(flag, {}, async () => timeToExit(...(await prepare([flag])).command));
  }

  const { agent, node, watch } = await startToLabels();
  await eventually(() => node.requests().some(({ verb }) => verb === 'watch'));
  await sleep(500);
  results.add('First labelling: writes', node.writes(), { limit: 1 });
  results.add('First labelling: requests, with the watch', node.requests().length, { limit: 3 });
  const privateKib = /RssAnon:\s+(\d+)/.exec(
    fs.readFileSync(`/proc/${agent.pid}/status`, 'utf8'),
  )[1];
  results.add('Private memory (RssAnon) after labelling', privateKib / 1024, { unit: ' MiB' });

  // Each time includes the request that does the damage.
  await results.time('Removed label put back', { limit: 2, runs: 11 }, () =>
    timed(() => Promise.all([watch.next(isLabelled), node.label({ [KEY]: null })])),
  );
  await results.time('Re-created Node labelled', { limit: 2, runs: 7 }, async () => {
    await node.delete();
    return timed(() => Promise.all([watch.next(isLabelled), node.create({}, KUBELET_STATUS)]));
  });
  await agent.stop();

  const fresh = await startToLabels();
  await results.time('Feature file to label', { limit: 3 }, (run) =>
    timed(() =>
      Promise.all([
        fresh.watch.next((labels) => labels['local.hostcaps.dev/run'] === String(run)),
        features.write({ bench: `run=${run}` }),
      ]),
    ),
  );
  await fresh.agent.stop();
}
