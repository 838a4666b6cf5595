import test from 'ava';
import { DEFAULT_CONFIG } from '../../src/config/config.js';
import { parseConfig } from '../../src/config/parse.js';
import { EMPTY_NODE } from '../../src/model/node.js';
import { nfdObjects } from '../../src/nfd/objects/objects.js';
import { evaluate } from '../../src/plan/evaluate.js';
import { pathsRead, probesForReport, probesToRead } from '../../src/plan/probing.js';
import { readHost } from '../../src/probes/read-host.js';
import { buildReport, MAX_REPORT_BYTES } from '../../src/report/build.js';
import { factsOfReport } from '../../src/report/format.js';
import { bigServer } from '../helpers/big-server.js';
import { CORPUS, expected, unpackHost } from '../helpers/corpus.js';
import { createHostTree } from '../helpers/host-tree.js';

const node = { name: 'a', uid: '1' };
const configOf = async (settings) => ({
  ...DEFAULT_CONFIG,
  ...(await parseConfig(
    JSON.stringify({ probes: { disable: ['cloud', 'runtime'] }, ...settings }),
  )),
});
const read = ({ root }, jobs) =>
  readHost(jobs, { host: { root }, options: { cloud: 'none', environment: {} } });
const rules = (...tests) =>
  tests.map((when, index) => ({
    name: `r${index}`,
    when,
    labels: { [`example.com/r${index}`]: 'y' },
  }));

async function reportUnder(host, config, objects = new Map()) {
  const facts = await read(host, probesForReport(config, objects));
  const report = buildReport({ node, facts, reads: pathsRead(config, objects), time: 0 });
  return JSON.parse(JSON.stringify(report));
}

const stateOf = (report, config, key, objects = []) =>
  evaluate(new Map([...factsOfReport(report), ...objects]), config, EMPTY_NODE).answers.answer(key)
    .state;

const FAR_REACHING = {
  nfd: { labels: true, kernelOptions: [] },
  rules: [
    ...rules(
      'pci.devices.exists(d, d.driver == "pcieport" && d.numaNode == 1)',
      'network.links.exists(l, l.mtu == 9000 && l.driver == "mlx5_core")',
      'storage.disks.exists(d, d.model.contains("PM1733") && d.local)',
      '"iscsid" in services.running',
      'os.release["ID"] == "ubuntu"',
      '"quiet" in kernel.cmdline',
      'features.values["rack"] == "r 1"',
    ),
    {
      name: 'sizes',
      labelsFrom: `{"example.com/n": string(pci.devices.size() + modules.loaded.size() + cpu.flags.size() + usb.devices.size())}`,
    },
  ],
};

async function predictsTheAgent(t, host) {
  const report = await reportUnder(host, await configOf({}));
  const config = await configOf(FAR_REACHING);
  const real = evaluate(await read(host, probesToRead(config, new Map())), config, EMPTY_NODE);
  t.deepEqual(evaluate(factsOfReport(report), config, EMPTY_NODE).entries, real.entries);
  t.true(JSON.stringify(report).length < 14_000, `${JSON.stringify(report).length} bytes`);
  return real;
}

test('a report gives what the agent would under a config that reads much more', async (t) => {
  const host = createHostTree(t, {
    ...bigServer(),
    'etc/hostcaps/features.d/site': '# +no-label\nrack=r 1\nrow=7\n',
    'etc/kubernetes/node-feature-discovery/features.d/old': 'legacy\n',
  });
  const { entries } = await predictsTheAgent(t, host);
  for (let index = 0; index < 7; index++)
    t.is(entries.get(`example.com/r${index}`), 'y', `r${index}`);
  t.is(entries.get('feature.node.kubernetes.io/legacy'), 'true');
});

for (const [name] of CORPUS ? expected('hosts') : [])
  test(`a report of ${name} gives what the agent would`, async (t) => {
    await predictsTheAgent(t, unpackHost(t, name));
  });

test('a private fact or a kernel option is there only if a rule names it', async (t) => {
  const host = createHostTree(t, bigServer({ devices: 10 }));
  const textOf = async (settings) => {
    const facts = factsOfReport(await reportUnder(host, await configOf(settings)));
    return JSON.stringify([...facts.values()].map((reading) => [reading.error, reading.facts]));
  };
  const secrets = /\w+-secret|hunter2|enx0a1b|WIREGUARD|UNASKED|NO_HZ/g;
  t.is((await textOf({})).match(secrets), null);
  const sweeping = rules(
    'kconfig.options.size() > 0',
    'kernel.cmdline.exists(k, kernel.cmdline[k] == "x")',
  );
  t.is((await textOf({ rules: sweeping })).match(secrets), null);
  const naming = rules('kconfig.options["WIREGUARD"] == "m"', 'system.assetTag != ""');
  t.deepEqual((await textOf({ rules: naming })).match(secrets), ['asset-secret', 'WIREGUARD']);
});

test('what a report lacks is unknown', async (t) => {
  const host = createHostTree(t, bigServer({ devices: 10 }));
  const known = rules('kconfig.options["WIREGUARD"] == "m"', '"ZFS" in kconfig.options');
  const report = await reportUnder(host, await configOf({ rules: known }));
  const states = async (...tests) => {
    const config = await configOf({ rules: rules(...tests), probes: {} });
    return tests.map((_, index) => stateOf(report, config, `example.com/r${index}`));
  };
  t.deepEqual(await states(...known.map(({ when }) => when)), ['present', 'absent']);
  for (const when of [
    '"UNASKED" in kconfig.options',
    'has(kconfig.options.UNASKED)',
    'kconfig.options.size() > 2',
    'sysctl["vm.swappiness"] == "0"',
    'pathExists("/boot")',
    'system.assetTag == ""',
    'kernel.cmdline["token"] == "x"',
    'storage.blockDevices.size() == 0',
    'cloud.provider == ""',
    'inventory.chassisType == ""',
  ])
    t.deepEqual(await states(when), ['unknown'], when);
  const nfd = await configOf({ nfd: { labels: true } });
  t.is(stateOf(report, nfd, 'feature.node.kubernetes.io/kernel-config.NO_HZ'), 'unknown');
  t.is(
    stateOf(await reportUnder(host, nfd), nfd, 'feature.node.kubernetes.io/kernel-config.NO_HZ'),
    'present',
  );
});

test("NFD's rules see the kernel options that they named, and no others", async (t) => {
  const config = { ...(await configOf({})), nfdObjects: nfdObjects({}) };
  const objects = (option, op) => {
    const matchFeatures = [{ feature: 'kernel.config', matchExpressions: { [option]: { op } } }];
    const spec = { rules: [{ name: 'r', labels: { 'example.com/r': 'y' }, matchFeatures }] };
    return new Map([
      ['nfd-rules', { state: 'ok', facts: { items: [{ metadata: { name: 'o' }, spec }] } }],
      ['nfd-node-features', { state: 'ok', facts: { items: [] } }],
    ]);
  };
  const host = createHostTree(t, bigServer({ devices: 10 }));
  const report = await reportUnder(host, config, objects('WIREGUARD', 'Exists'));
  t.is(stateOf(report, config, 'example.com/r', objects('WIREGUARD', 'Exists')), 'present');
  t.is(stateOf(report, config, 'example.com/r', objects('UNASKED', 'DoesNotExist')), 'unknown');
});

test('a source that is too large is cut, and a damaged one fails alone', async (t) => {
  const noise = (seed) =>
    Array.from({ length: 1000 }, (_, line) => `k${seed}-${line}=${crypto.randomUUID()}\n`).join('');
  const files = Object.fromEntries(
    [0, 1, 2, 3].map((each) => [`etc/hostcaps/features.d/${each}`, noise(each)]),
  );
  const config = await configOf({});
  const report = await reportUnder(createHostTree(t, files), config);
  t.true(JSON.stringify(report.spec).length <= MAX_REPORT_BYTES);
  t.is(stateOf(report, config, 'local.hostcaps.dev/k0-0'), 'unknown');

  for (const damage of ['not base64', { version: 7 }, null, 7]) {
    report.spec.facts.kernel = damage;
    t.is(stateOf(report, config, 'hostcaps.dev/kernel.version'), 'unknown', JSON.stringify(damage));
    t.is(stateOf(report, config, 'hostcaps.dev/os.id'), 'present');
  }
});
