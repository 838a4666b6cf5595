// For random changes, the plan must be what the agents then write, under the chart's real policy.
import fc from 'fast-check';
import { entryId } from '../../src/model/entries.js';
import { covers, keySet } from '../../src/model/key-set.js';
import { idOfSkipped } from '../../src/model/skipped.js';
import { chartTests } from '../helpers/chart-cluster.js';
import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { CORPUS, expected, unpackHost } from '../helpers/corpus.js';
import { armBlock, blockDevice, cpuFiles, SERVER_DEVICES } from '../helpers/hardware.js';
import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { featureObject } from '../helpers/object-cluster.js';
import { changesOn, chartFleet, planAsJson } from '../helpers/plan-fleet.js';
import { SEED } from '../helpers/properties.js';
import { configs, helmValues, IGNORED, ruleObjects, THEIRS } from '../helpers/random-configs.js';

const chart = chartTests();
const ROUNDS = Number(process.env.PLAN_ROUNDS ?? 8);
const MOST_UNKNOWN = 0.15;

function hostsOf(t) {
  const server = { ...SERVER_DEVICES, ...cpuFiles({ sockets: 2, cores: 8 }) };
  const hosts = CORPUS
    ? expected('hosts').map(([name]) => unpackHost(t, name))
    : [
        {},
        server,
        {
          ...server,
          'etc/os-release': 'ID=debian',
          'etc/hostcaps/features.d/rack': 'example.com/b=file',
        },
        {
          ...blockDevice('sda', '0000:00:17.0'),
          'etc/containerd/config.toml': containerdConfig('kata'),
        },
        {
          'proc/sys/kernel/arch': 'aarch64',
          ...cpuFiles({ cores: 4, block: armBlock('0x41', '0xd0c') }),
        },
        { 'proc/meminfo': 'MemTotal: 65000000 kB\n' },
      ].map((files) => createHostTree(t, files));
  for (const host of hosts) host.write({ 'proc/cmdline': 'ro quiet\n' });
  return hosts;
}

async function makeUnlike(agents) {
  for (const [index, { node }] of agents.entries()) {
    await node.label({ pool: index % 2 ? 'a' : 'b', [THEIRS]: index % 3 ? null : 'set' });
    if (index % 4 === 1)
      await node.setTaints([{ key: 'hostcaps.dev/not-ready', effect: 'NoSchedule' }]);
  }
  await agents[2].node.patchMetadata({ annotations: { 'hostcaps.dev/ignore': IGNORED } });
}

/** Whatever the plan does not call unknown must be exact. Gives counts of what was compared. */
function compare(t, plan, { name, changes, status }, { context, showsOldSkips }) {
  const isHere = ({ nodes }) => nodes.includes(name);
  const doubts = plan.unknown.filter(isHere);
  const ids = doubts.flatMap(({ keys }) => keys.map(({ kind, key }) => entryId(kind, key)));
  const unknown = keySet(
    ids,
    doubts.flatMap(({ prefixes }) => prefixes),
  );
  const predicted = changesOn(name, plan.groups);
  const isKnown = (id) => id in predicted || !covers(unknown, id);
  const known = Object.entries(changes).filter(([id]) => isKnown(id));
  t.deepEqual(predicted, Object.fromEntries(known), `${name}: ${context}`);

  const [refused, wasRefused] = [plan.skipped.filter(isHere), status.skipped].map((entries) =>
    entries
      .filter(({ reason }) => reason === 'refused')
      .map(idOfSkipped)
      .filter(isKnown),
  );
  const without = (all, others) => all.filter((id) => !others.includes(id));
  // The status has room for only so many.
  if (!status.moreSkipped) t.deepEqual(without(refused, wasRefused), [], `${name}: ${context}`);
  if (showsOldSkips) t.deepEqual(without(wasRefused, refused), [], `${name}: ${context}`);
  return {
    known: known.length,
    unknown: new Set([...ids, ...Object.keys(changes).filter((id) => !isKnown(id))]).size,
    refused: refused.length,
  };
}

chart.test('plan predicts what the agents then write', async (t) => {
  t.timeout(60_000 * ROUNDS);
  const { api, adminKubeconfig } = chart.cluster();
  await installNfdCrds(chart.cluster());
  const fleet = await chartFleet(t, chart, hostsOf(t));
  await makeUnlike(fleet.agents);
  const apply = (object) =>
    api.apply(
      `${collectionOf(object)}/${object.metadata.name}?fieldManager=test&force=true`,
      object,
    );
  const card = { features: { flags: { 'vendor.card': { elements: { present: {} } } } } };
  await apply(featureObject('card', fleet.agents[1].node.name, card));
  await fleet.upgrade({});
  let config = await fleet.configInForce();
  await fleet.runAgents(config);

  const sample = (arbitrary) =>
    fc
      .sample(arbitrary, { seed: SEED, numRuns: ROUNDS, unbiased: true })
      .map((each) => JSON.parse(JSON.stringify(each)));
  const [allValues, allConfigs, allObjects] = [helmValues, configs, ruleObjects].map(sample);
  const totals = { known: 0, unknown: 0, refused: 0 };
  let followsObjects = false;
  for (let round = 0; round < ROUNDS; round++) {
    const kind = ['values', 'config', 'values', 'objects'][round % 4];
    const [values, object] = [allValues[round], allObjects[round]];
    if (round % 4 === 2) values.config.nfd.objects = true;
    // Only the chart gives the right to list them.
    const bare = { ...allConfigs[round], report: true };
    bare.nfd.objects &&= followsObjects;
    const proposal = { values, config: bare, objects: object }[kind];
    const plan = await planAsJson(t, adminKubeconfig, [proposal]);

    if (kind === 'values') {
      await fleet.upgrade(values);
      config = await fleet.configInForce();
      followsObjects = values.config.nfd.objects;
    } else if (kind === 'config') config = JSON.stringify(bare);
    else await apply(object);
    const context = `round ${round} with SEED=${SEED}: ${JSON.stringify(proposal)}`;
    for (const result of await fleet.runAgents(config)) {
      const counts = compare(t, plan, result, { context, showsOldSkips: kind !== 'objects' });
      for (const [name, count] of Object.entries(counts)) totals[name] += count;
    }
  }

  t.log(JSON.stringify(totals));
  t.true(totals.known > 10 * ROUNDS);
  t.true(totals.unknown < MOST_UNKNOWN * (totals.known + totals.unknown), JSON.stringify(totals));
});
