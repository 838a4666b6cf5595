// Runs each recipe of docs/cookbook.md as the chart would: its config, rights and admission policy.
import ava from 'ava';
import { dump, load } from 'js-yaml';
import { chartTests } from '../helpers/chart-cluster.js';
import { findObject, renderChart } from '../helpers/chart.js';
import { logs, QUICK } from '../helpers/cluster-tests.js';
import { boundTo, PCI_HEADERS } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { runProgram, startProgram } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { SYSTEM } from '../helpers/rights.js';
import { eventually } from '../helpers/wait.js';
import {
  EXPECTS_TWO,
  inSlot,
  slot,
  STARTUP_TAINT,
  TRIALS,
  TWO_GPUS,
  type Trial,
} from './cookbook/hosts.js';
import { readRecipes } from './cookbook/page.js';

const { test, install, placePod, cluster } = chartTests();

const RECIPES = readRecipes();
const UNREADABLE_PCI = { 'sys/bus/pci/devices/0000:ff:00.0/class': 'garbage\n' };

/** The values file of someone who has pasted the recipe. */
const valuesOf = (config) => `config:\n${config.replaceAll(/^(?=.)/gm, '  ')}`;

/** Installs the chart, and gives the config file that its pods would get. */
async function installConfig(t, config: string): Promise<string> {
  await installReportCrd(cluster());
  await install(t, valuesOf(config));
  return findObject(renderChart(valuesOf(config)), 'ConfigMap').data['config.yaml'];
}

const installRecipe = (t, title) => installConfig(t, RECIPES.get(title).config);

/** A new Node, whose agent has a pod's token. */
async function join(t, config, { files, labels = {}, taints = null }: Partial<Trial>) {
  const { node, kubeconfig } = await placePod(t);
  await node.create(labels);
  await node.setTaints(taints);
  t.teardown(() => node.delete());
  const host = createHostTree(t, files);
  const args = ['--kubeconfig', kubeconfig];
  const entries = async () => entriesOf(await node.get(), labels);
  return {
    node,
    host,
    entries,
    async once() {
      const { code, stderr } = await runProgram(t, { host, config, args: [...args, '--once'] });
      t.is(code, 0, stderr);
    },
    async start() {
      const agent = await startProgram(t, { host, config: { ...load(config), ...QUICK }, args });
      await logs(agent, 'watching the Node');
      return agent;
    },
    comesTo: (expected) =>
      eventually(async () => String(await entries()) === String(expected), { explain: entries }),
  };
}

/** In the page's notation, without the built-in labels and those that the Node started with. */
function entriesOf({ metadata, spec, status }, registered): string[] {
  return [
    ...(status.conditions ?? []).map((each) => `condition ${each.type}=${each.status}`),
    ...Object.entries(metadata.labels ?? {})
      .filter(([key]) => key.startsWith('example.com/') && !(key in registered))
      .map(([key, value]) => `label ${key}=${value}`),
    ...(spec.taints ?? []).map(
      ({ key, value, effect }) => `taint ${key}${value ? `=${value}` : ''}:${effect}`,
    ),
  ].toSorted();
}

/** The Nodes that could run a pod with this part of a spec, which the server must accept too. */
async function nodesFor(t, workload: string): Promise<string[]> {
  const containers = [{ name: 'main', image: 'example.com/a' }];
  const spec = { containers, serviceAccountName: 'hostcaps', ...load(workload) };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'workload' }, spec };
  await cluster().api.post(`${SYSTEM}/pods?dryRun=All&fieldValidation=Strict`, pod);
  const file = temporaryFile(t, JSON.stringify(pod));
  const args = ['why', '-f', file, '-o', 'json', '--kubeconfig', cluster().adminKubeconfig];
  const { stdout } = await runProgram(t, { host: createHostTree(t), args });
  return JSON.parse(stdout).workloads[0].couldRun.toSorted();
}

ava('every recipe on the page has hosts where it matches and hosts where it does not', (t) => {
  t.deepEqual([...RECIPES.keys()], Object.keys(TRIALS));
  for (const [title, { onNode, workloads }] of RECIPES) {
    const trials = Object.values(TRIALS[title] ?? {});
    t.true(onNode.length > 0 && workloads.length > 0, title);
    t.true(trials.some(({ gives }) => gives) && trials.some(({ gives }) => !gives), title);
  }
});

for (const [title, trials] of Object.entries(TRIALS))
  test(`the recipe "${title}" gives what the page says, and a restart writes nothing`, async (t) => {
    const { onNode, workloads } = RECIPES.get(title);
    const config = await installRecipe(t, title);
    const fitting = [];
    for (const [index, [name, trial]] of Object.entries(trials).entries()) {
      const { node, once, entries } = await join(t, config, trial);
      await once();
      t.deepEqual(await entries(), trial.gives ?? onNode, name);
      // An empty result must not come from a rule that failed or could not tell.
      const { sources, skipped } = await node.status();
      t.deepEqual(
        [Object.keys(sources).filter((source) => source.includes(':')), skipped],
        [[], []],
        name,
      );
      if (trial.fits) fitting.push(node.name);
      if (index > 0) continue;
      const version = await node.version();
      await once();
      t.is(await node.version(), version, name);
    }
    for (const workload of workloads) t.deepEqual(await nodesFor(t, workload), fitting.toSorted());
  });

test("a pool's settings apply only while the Node is in it", async (t) => {
  const title = 'Give a pool its own settings';
  const { node, start, comesTo } = await join(
    t,
    await installRecipe(t, title),
    TRIALS[title]['in the pool'],
  );
  await start();
  await comesTo(RECIPES.get(title).onNode);
  await node.label({ 'example.com/pool': null });
  await t.notThrowsAsync(comesTo([]));
});

test('a held node is let go when its last GPU has the driver, and is not held again', async (t) => {
  const title = 'Hold a node until its driver is loaded';
  const trial = { files: TWO_GPUS, taints: [STARTUP_TAINT] };
  const { node, host, once, start, comesTo } = await join(t, await installRecipe(t, title), trial);
  const { driver } = boundTo('nvidia');
  await once();
  host.write({ [inSlot(0, 'driver')]: driver });
  await once();
  t.deepEqual(await node.taints(), [STARTUP_TAINT]);

  await start();
  host.write({ [inSlot(1, 'driver')]: driver });
  await comesTo(RECIPES.get(title).onNode);
  host.write({ [inSlot(1, 'driver')]: null });
  await comesTo(['condition HostCapabilitiesReady=False']);
});

test('a lost GPU stays flagged across restarts and unreadable files, until it is back', async (t) => {
  const title = 'Flag a lost GPU';
  const [lost, whole] = [RECIPES.get(title).onNode, ['condition GpuLost=False']];
  const trial = { files: TWO_GPUS, labels: EXPECTS_TWO };
  const { host, once, start, entries, comesTo } = await join(
    t,
    await installRecipe(t, title),
    trial,
  );
  host.write({ [inSlot(1, 'config')]: PCI_HEADERS.offTheBus });
  const agent = await start();
  await comesTo(lost);
  host.write(TWO_GPUS);
  await comesTo(whole);
  host.write({ [`sys/bus/pci/devices/${slot(1)}`]: null });
  await comesTo(lost);
  await agent.stop();

  await once();
  t.deepEqual(await entries(), lost);
  host.write({ ...TWO_GPUS, ...UNREADABLE_PCI });
  await once();
  t.deepEqual(await entries(), lost);
  host.write({ 'sys/bus/pci/devices/0000:ff:00.0': null });
  await once();
  t.deepEqual(await entries(), whole);
});

function allRecipes(): string {
  const configs: any[] = [...RECIPES.values()].map(({ config }) => load(config));
  const lists = ['rules', 'pools', 'require'].map((key) => ({
    [key]: configs.flatMap((config) => config[key] ?? []),
  }));
  return dump(Object.assign({}, ...configs, ...lists));
}

test('with all recipes joined, a new node of the storage pool is let go', async (t) => {
  const trial = {
    ...TRIALS['Give a pool its own settings']['in the pool'],
    taints: [STARTUP_TAINT],
  };
  const { node, once } = await join(t, await installConfig(t, allRecipes()), trial);
  await once();
  t.like(await node.gate(), { status: 'True' });
  t.is(await node.taints(), undefined);
});

test('with all recipes joined, a new GPU node is never without a taint', async (t) => {
  const joined = allRecipes();
  const trial = TRIALS['Hold a node until its driver is loaded']['every GPU bound'];
  const { node, host, start } = await join(t, await installConfig(t, joined), trial);
  const args = ['validate', temporaryFile(t, valuesOf(joined))];
  const { code, stdout, stderr } = await runProgram(t, { host, args });
  t.is(code, 0, stdout + stderr);
  t.notRegex(stdout + stderr, /warning/i);

  const { versions } = await node.watch(t);
  const taintsOf = (version) => String(version?.spec.taints?.map(({ key }) => key) ?? 'none');
  await start();
  await eventually(() => taintsOf(versions.at(-1)) === 'nvidia.com/gpu');
  t.false(versions.map(taintsOf).includes('none'));
});
