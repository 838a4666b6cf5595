import { pciDevice } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { sleep } from '../helpers/wait.js';
import { WITH_RULES, addObjects } from './idle.js';
import { timed, timeToExit } from './measure.js';
import { isLabelled, KEY, KUBELET_STATUS, prepareNode, watched } from './nodes.js';
import { installChart, preparePod } from './pod.js';
import { manyLabels } from './print.js';

/** By then the agent has dropped its compiled code and closed its idle connection. */
const PAST_FIRST_TRIM_MS = 7500;

export async function benchAgent(scope, results, cluster) {
  const features = createHostTree(scope, {}, {});
  await installChart(cluster);
  await addObjects(cluster);
  const startToLabels = async (options = {}, prepare: any = preparePod) => {
    const { node, start } = await prepare(scope, cluster, options);
    const watch = await node.watch(scope);
    let agent;
    const time = await timed(() => {
      agent = start();
      return watch.next(isLabelled);
    });
    return { time, agent, node, watch };
  };
  const startAndStop = async (...options) => {
    const { time, agent } = await startToLabels(...options);
    await agent.stop();
    return time;
  };

  await results.time('Start to labels, as the chart starts it', { limit: 3.5 }, () =>
    startAndStop(),
  );
  await results.time('Start to labels, as the unit starts it', {}, () =>
    startAndStop({}, prepareNode),
  );
  await results.time('Start to labels, with 20 rules and NFD', {}, () =>
    startAndStop({ config: WITH_RULES }),
  );
  await results.time('Start to labels, 500 labels in the config', {}, () =>
    startAndStop({ config: { labels: manyLabels(500) } }),
  );
  for (const flag of ['--once', '--dry-run']) {
    await results.time(flag, {}, async () =>
      timeToExit(...(await prepareNode(scope, cluster, { args: [flag] })).command),
    );
  }

  const { agent, node, watch } = await startToLabels();
  await watched(node);
  await sleep(PAST_FIRST_TRIM_MS);
  const [ofNode, ofReport] = ['nodes', 'hostreports'].map((resource) =>
    node.requests().filter(({ objectRef }) => objectRef.resource === resource),
  );
  const writes = ofNode.filter(({ verb }) => verb === 'patch');
  results.add('First labelling: writes', writes.length, { limit: 1 });
  results.add('First labelling: requests, with the watch', ofNode.length, { limit: 3 });
  results.add('First report: requests, with the watch', ofReport.length, { limit: 3 });
  const { metadata } = await node.get();
  const ours = [
    metadata.labels,
    metadata.annotations,
    metadata.managedFields.filter(({ manager }) => manager === 'hostcaps'),
  ];
  results.add('Stored on the Node, with managedFields', JSON.stringify(ours).length / 1000, {
    limit: 10,
    unit: ' kB',
    detail: `${Object.keys(metadata.labels).length} labels`,
  });

  await results.time('Removed label put back', { limit: 2, runs: 11 }, () =>
    repair({ node, watch }),
  );
  await results.time('Re-created Node labelled', { limit: 2, runs: 7 }, async () => {
    await node.delete();
    return timed(() => Promise.all([watch.next(isLabelled), node.create({}, KUBELET_STATUS)]));
  });
  await agent.stop();

  await results.time("Removed label put back, an idle agent's first", { runs: 5 }, async () => {
    const idle = await startToLabels();
    await sleep(PAST_FIRST_TRIM_MS);
    return repair(idle).finally(() => idle.agent.stop());
  });

  const fresh = await startToLabels({ args: ['--features-dir', features.root] });
  await results.time('Feature file to label', { limit: 3 }, (run) =>
    timed(() =>
      Promise.all([
        fresh.watch.next((labels) => labels['local.hostcaps.dev/run'] === String(run)),
        features.write({ bench: `run=${run}` }),
      ]),
    ),
  );
  await fresh.agent.stop();
  await benchPlugging(scope, results, cluster);
}

/** The time includes the request that does the damage. */
function repair({ node, watch }) {
  return timed(() => Promise.all([watch.next(isLabelled), node.label({ [KEY]: null })]));
}

/** Each device after the first comes just after the agent has looked, which is the worst time. */
async function benchPlugging(scope, results, cluster) {
  const host = createHostTree(scope);
  const { node, start } = await prepareNode(scope, cluster, { host });
  const watch = await node.watch(scope);
  const agent = start();
  await watch.next(isLabelled);
  const times = [];
  for (const count of ['1', '2', '3']) {
    const isCounted = (labels) => labels['gpu.hostcaps.dev/nvidia'] === count;
    const gpu = pciDevice(`0000:0${count}:00.0`, '0302 10de:2330');
    times.push(await timed(() => Promise.all([watch.next(isCounted), host.write(gpu)])));
  }
  results.add('Device plugged in to label, at worst', Math.max(...times) / 1000, {
    limit: 10,
    unit: ' s',
  });
  await agent.stop();
}
