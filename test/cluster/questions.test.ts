// query, drift, diff and history, on reports that the built agent wrote.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { STATUS_ANNOTATION } from '../../src/model/keys.js';
import { REPORTS_PATH } from '../../src/report/format.js';
import { bigServer, gpuAddress, link, service } from '../helpers/big-server.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { serviceAccountKubeconfig } from '../helpers/identities.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { installReportCrd, reportOf } from '../helpers/reports.js';
import { applyRights } from '../helpers/rights.js';
import { eventually } from '../helpers/wait.js';
import { createPod, createWorkload } from '../helpers/workloads.js';

const { test, setUp } = clusterTests();
const SERVER = bigServer({ devices: 12, modules: 5, builtIn: 5 });
const LOSE_A_GPU = { [`sys/bus/pci/devices/${gpuAddress(7)}`]: null };
const OLD_KERNEL = { 'proc/sys/kernel/osrelease': '5.15.0\n' };
const NO_REPORT = { report: false };

/** A Node for each `{ files, labels, ...config }`, once its agent has run. `ask` sees only these. */
async function fleetOf(t, ...members) {
  const fleet = t.title.replaceAll(/\W/g, '').slice(0, 40);
  const parts = [];
  for (const { files, labels, ...config } of members) {
    const part = await setUp(t, {
      files: { ...SERVER, ...files },
      labels: { fleet, ...labels },
      status: { capacity: { 'ephemeral-storage': '1Gi' } },
      config: { report: true, ...config },
    });
    await eventually(async () => !/cannot write the report/.test((await part.once()).stderr));
    parts.push(part);
  }
  const { operate } = parts[0];
  return {
    parts,
    operate,
    names: parts.map(({ node }) => node.name),
    ask: (...args) => operate(...args, '-l', `fleet=${fleet}`),
  };
}

const rowsOf = ({ stdout }) => stdout.split('\n').map((line) => line.split(/ {3,}/).join('|'));

test('without the CRD everything is unknown, and nothing is an all-clear', async (t) => {
  const { ask, operate, names, parts } = await fleetOf(t, NO_REPORT, NO_REPORT);
  for (const [result, code] of [
    [await ask('query', 'kernel.major > 0'), 0],
    [await ask('drift'), 1],
    [await operate('diff', ...names), 1],
    [await operate('history', names[0]), 1],
  ]) {
    t.is(result.code, code);
    t.regex(result.stdout, /^Unknown: node-0.* \(the HostReport CRD is not installed\)/);
  }
  const rights = fs.readFileSync(path.join(PROJECT, 'systemd/reports.yaml'), 'utf8');
  await installReportCrd(parts[0].cluster);
  await applyRights(parts[0].cluster, loadAll(rights));
});

test('query tells matches from unknowns in every format', async (t) => {
  const { ask, names } = await fleetOf(t, { files: OLD_KERNEL }, {}, NO_REPORT, {
    files: OLD_KERNEL,
    probes: { disable: ['kernel'] },
  });
  const [old, , silent, lacking] = names;
  const query = (...args) => ask('query', 'kernel.level < 6000', ...args);
  t.deepEqual(rowsOf(await query()), [
    'NODE|kernel.version',
    `${old}|5.15.0`,
    '',
    `Unknown: ${silent} (it has no report)`,
    `Unknown: ${lacking} (its report lacks kernel: it was off when the report was written)`,
    '',
    '1 of 4 nodes matches, and 2 are unknown.',
    '',
  ]);
  for (const [flags, stdout] of [
    [['-o', 'name'], `node/${old}\n`],
    [['--no-headers'], `${old}   5.15.0\n`],
  ]) {
    const result = await query(...flags);
    t.like(result, { code: 0, stdout });
    t.regex(result.stderr, new RegExp(`^Unknown: ${silent} .*\nUnknown: ${lacking} `));
  }
  t.is(
    (await query('-o', 'csv')).stdout,
    `NODE,kernel.version,MATCH\r\n${old},5.15.0,true\r\n${silent},<unknown>,unknown\r\n${lacking},<unknown>,unknown\r\n`,
  );
  const { nodes, unknown } = JSON.parse((await query('-o', 'json')).stdout);
  t.deepEqual(nodes, [{ name: old, columns: { 'kernel.version': '5.15.0' } }]);
  t.like(unknown, [{ name: silent }, { name: lacking }]);

  const matches = async (...args) => (await ask('query', ...args, '-o', 'name')).stdout;
  t.is(await matches('!(kernel.level >= 6000)'), `node/${old}\n`);
  t.false((await matches()).includes(silent));
  t.is(await matches(`node.name == "${silent}" || kernel.major == 1`), `node/${silent}\n`);
  t.like(await ask('query', '"nope" in node.labels && kernel.major == 5', '-o', 'name'), {
    stdout: '',
    stderr: '',
  });
});

test('query has the vocabulary of rules, and what no rule names is unknown', async (t) => {
  const when = 'kconfig.options["WIREGUARD"] == "m" && kernel.cmdline["iommu"] == "pt"';
  const { ask, names } = await fleetOf(t, {
    labels: { rack: 'r7' },
    files: { 'sys/class/dmi/id/product_name': '=HYPERLINK("x"),y\n' },
    rules: [{ name: 'named', when, labels: { 'example.com/named': 'true' } }],
  });
  const columns = {
    product: 'system.product',
    below: '0 - gpu.devices.size()',
    rack: 'node.labels.rack',
    none: 'node.labels["nope"]',
    disk: 'node.ephemeralStorageBytes',
    keys: 'node.labels.filter(key, key.startsWith("ra"))',
    secret: 'kernel.cmdline["token"]',
    option: 'kconfig.options["UNASKED"]',
    tool: 'pathExists("/opt/tool")',
  };
  const flags = Object.entries(columns).flatMap((pair) => ['--column', pair.join('=')]);
  t.is(
    (await ask('query', when, ...flags, '-o', 'csv', '--no-headers')).stdout,
    `${names[0]},"'=HYPERLINK(""x""),y",-8,r7,,1073741824,rack,<unknown>,<unknown>,<unknown>,true\r\n`,
  );
  const [node] = JSON.parse((await ask('query', ...flags, '-o', 'json')).stdout).nodes;
  t.like(node.columns, { below: -8, none: null, secret: null, keys: ['rack'] });
  t.deepEqual(Object.keys(node.unknown), ['secret', 'option', 'tool']);
  t.regex((await ask('query', '"UNASKED" in kconfig.options')).stdout, /^Unknown: /);
  t.regex((await ask('query', '--column', 'kernel.major >= 6')).stdout, /major >= 6\n\S+ +true\n/);
});

test('a mistake exits 2 with its position, and an error on some Nodes fails alone', async (t) => {
  const { ask, names } = await fleetOf(t, {}, { files: LOSE_A_GPU });
  for (const [args, message] of [
    [['kernel.major >'], /^error: the filter: line 1, column \d+: /],
    [['true &&\nkernel.verison == ""'], /line 2, column \d+: unknown fact .*mean version\?/],
    [['kernel.version > 5'], /line 1, column \d+: found no matching overload/],
    [['kernel.version'], /must give true or false/],
    [['int(kernel.version) > 5'], /^error: the filter: line 1, column \d+: /],
    [[' '], /the filter is empty/],
    [['('.repeat(20_000)], /^error: the filter: /],
    [['--column', 'a=nope'], /^error: column a: line 1, column 1: unknown name/],
    [['--column', 'a='], /must be NAME=CEL/],
    [['--column', 'a=1', '--column', 'a=2'], /two columns have the name a/],
  ]) {
    const result = await ask('query', ...args);
    t.like(result, { code: 2, stdout: '' });
    t.regex(result.stderr, message);
  }
  const partly = await ask('query', '8 / (gpu.devices.size() - 7) == 8', '-o', 'name');
  t.like(partly, { code: 0, stdout: `node/${names[0]}\n` });
  t.regex(partly.stderr, new RegExp(`^Unknown: ${names[1]} .*by zero`));
});

test('drift, diff and history tell of a lost GPU in the same words', async (t) => {
  const labels = { 'cloud.google.com/gke-nodepool': 'gpu' };
  // None of this should be alike.
  const own = (n) => ({
    ...service(`job-${n}`),
    ...link('ens0f0np0', {
      operstate: n % 2 ? 'down\n' : 'up\n',
      address: `0a:00:00:00:00:0${n}\n`,
    }),
    'proc/cmdline': `BOOT_IMAGE=/vmlinuz root=UUID=${n} ro\n`,
    'proc/meminfo': `MemTotal: ${1_056_505_856 - n * 1024} kB\n`,
    'proc/modules': `for_pod_${n} 1 0 - Live 0x0\n`,
  });
  const { ask, operate, parts, names } = await fleetOf(
    t,
    ...[0, 1, 2].map((n) => ({ labels, files: own(n) })),
    { labels, files: own(0) },
  );
  const alike = await ask('drift');
  t.is(alike.code, 0);
  t.regex(alike.stdout, /No difference on 4 nodes, in 1 pool by the label cloud.google.com\/gke/);
  t.is((await operate('diff', names[0], names[3])).code, 0);
  t.like(await operate('history', names[3]), {
    code: 0,
    stdout: `The report of ${names[3]} records no change.\n`,
  });

  parts[3].host.write({ ...LOSE_A_GPU, 'proc/cmdline': 'BOOT_IMAGE=/vmlinuz root=x ro nosmt\n' });
  await parts[3].once();
  const drift = await ask('drift', '--no-headers');
  t.is(drift.code, 1);
  t.deepEqual(rowsOf(drift), [
    `gpu|${names[3]}|7 GPUs; its 3 peers have 8`,
    `gpu|${names[3]}|the kernel parameter nosmt; its 3 peers have none`,
    '',
  ]);
  t.regex((await ask('drift', '-o', 'wide')).stdout, /7 PCI devices 0302 10de:2330; its 3 peers/);
  t.like(await ask('drift', '-o', 'name'), { code: 1, stdout: `node/${names[3]}\n` });
  t.like(JSON.parse((await ask('drift', '-o', 'json')).stdout).pools[0].differences[0], {
    fact: 'gpu.count',
    value: 7,
    peersValue: 8,
    nodes: [names[3]],
  });
  t.is((await ask('drift', names[0])).code, 0);
  t.regex((await ask('drift', names[3])).stdout, /7 GPUs; its 3 peers have 8/);

  const diff = await operate('diff', `node/${names[3]}`, names[0]);
  t.is(diff.code, 1);
  t.is(rowsOf(diff)[1], `hardware|${names[3]} has 7 GPUs; ${names[0]} has 8`);
  const history = await operate('history', names[3]);
  t.regex(rowsOf(history)[1], /^\d{4}-\S+Z\|hardware\|7 GPUs, was 8$/);
  t.regex(rowsOf(history)[2], /\|setting\|kernel parameter nosmt came$/);
  for (const args of [['diff', names[0]], ['history'], ['drift']])
    t.like(await operate(...args, 'typo'), { code: 1, stderr: 'error: there is no Node typo\n' });
});

test('drift is honest about ties, lone Nodes, missing labels and unknowns', async (t) => {
  const inRack = (rack, more = {}) => ({ labels: { rack }, ...more });
  const { ask, operate, names, parts } = await fleetOf(
    t,
    inRack('a'),
    inRack('a', { files: OLD_KERNEL }),
    inRack('a', { probes: { disable: ['kernel'] } }),
    inRack('b', { files: LOSE_A_GPU }),
    inRack('b'),
    {},
  );
  await parts[4].cluster.api.merge(reportOf(parts[4].node).path, { spec: { formatVersion: 99 } });
  const result = await ask('drift', '--by', 'rack');
  t.is(result.code, 1);
  for (const row of [
    `a|${names[0]}|kernel.version 6.12.38+deb13-amd64; its only peer has 5.15.0 (no majority)`,
    `a|${names[1]}|kernel.version 5.15.0; its only peer has 6.12.38+deb13-amd64 (no majority)`,
    `Unknown: ${names[2]} (its report lacks kernel)`,
    `Unknown: ${names[4]} (a newer hostcaps wrote its report)`,
    `Not compared: ${names[3]} (no other Node of its pool has a report)`,
    `Not compared: ${names[5]} (it lacks the label rack)`,
    '2 of 3 nodes differ, in 1 pool by the label rack.',
  ])
    t.true(rowsOf(result).includes(row), `${row} in\n${result.stdout}`);

  t.regex((await ask('drift')).stdout, /7 GPUs; its 4 peers have 8[^]*so all are one pool/);
  t.like(await ask('drift', '--by', 'rakc'), {
    code: 1,
    stderr: 'error: no Node has the label rakc\n',
  });
  t.is((await ask('drift', '--by', 'rack=a')).code, 2);
  t.regex(
    (await operate('diff', names[0], names[2])).stdout,
    /its report lacks kernel\)[^]*alike in what is known of both/,
  );
});

test("query and why take Nodes' names", async (t) => {
  const { operate, names, parts } = await fleetOf(t, {}, { files: LOSE_A_GPU }, {});
  const [first, second] = names;
  await createWorkload(t, parts[0].cluster, 'deployments', 'web', {
    tolerations: [{ operator: 'Exists' }],
  });
  for (const [args, expected] of [
    [
      ['query', first, second],
      [first, second],
    ],
    [['query', `Node/${second}`], [second]],
    [['query', 'gpu.devices.size() == 8', first, `node/${second}`], [first]],
    [
      ['why', 'deploy/web', first, second],
      [first, second],
    ],
    [['why', 'deploy', 'web', `no/${second}`], [second]],
  ]) {
    const { stdout, stderr } = await operate(...args, '-o', 'name');
    t.deepEqual(
      stdout.split('\n').slice(0, -1),
      expected.toSorted().map((name) => `node/${name}`),
      stderr,
    );
  }
  t.like(await operate('query', 'node/none'), {
    code: 1,
    stderr: 'error: there is no Node none\n',
  });
  const misspelt = await operate('query', 'kernel.levl');
  t.is(misspelt.code, 2);
  t.regex(misspelt.stderr, /did you mean level/);
  t.is((await operate('version', '-o', 'name')).code, 2);
});

test('NODE_NAME does not narrow an answer about the fleet', async (t) => {
  const { operate, names, parts } = await fleetOf(t, {}, {});
  const [{ host, cluster }] = parts;
  await createWorkload(t, cluster, 'deployments', 'web');
  for (const words of [
    ['plan', '-f', temporaryFile(t, '{}')],
    ['why', 'deploy/web'],
    ['query'],
    ['drift'],
  ]) {
    const args = [...words, '--kubeconfig', cluster.adminKubeconfig];
    const { stdout } = await runProgram(t, { host, args, env: { NODE_NAME: names[0] } });
    t.not(stdout, '');
    t.is(stdout, (await operate(...words)).stdout);
    t.not(stdout, (await operate(...words, '--node-name', names[0])).stdout);
  }
});

test('a paused Node, or a report with damaged parts, is not passed off as unchanged', async (t) => {
  const { ask, operate, names, parts } = await fleetOf(t, {}, {});
  const [{ node, cluster }] = parts;
  await node.patchMetadata({ annotations: { 'hostcaps.dev/paused': 'true' } });
  for (const { stderr } of [
    await ask('query'),
    await ask('drift'),
    await operate('diff', ...names),
    await operate('history', node.name),
  ])
    t.regex(stderr, new RegExp(`^warning: a paused Node's .*: ${node.name}\n$`));
  t.is((await ask('drift', names[1])).stderr, '');

  const edit = (spec) => cluster.api.merge(reportOf(node).path, { spec });
  await edit({ facts: { gpu: 'damaged' }, history: [{ time: '2026-01-01T00:00:00Z', fact: 'a' }] });
  t.regex((await ask('drift')).stdout, /No difference in what is known of 2 nodes/);
  t.is(
    (await operate('history', node.name)).stdout,
    `Unknown: ${node.name} (part of its history is damaged)\n`,
  );
  const sources = Object.keys((await reportOf(node).get()).spec.sources);
  await edit({ sources: Object.fromEntries(sources.map((name) => [name, 'failed'])) });
  const blind = await operate('diff', ...names);
  t.is(blind.code, 1);
  t.regex(blind.stdout, /cannot be compared/);
});

test('a report is not used once its Node has no status of an agent', async (t) => {
  const { ask, parts } = await fleetOf(t, {});
  t.regex((await ask('query')).stdout, /1 of 1 node matches/);
  await parts[0].node.patchMetadata({ annotations: { [STATUS_ANNOTATION]: null } });
  t.regex((await ask('query')).stdout, /^Unknown: .*no longer keeps its report/);
});

test('no command takes a report for current once the kubelet names another kernel', async (t) => {
  const { ask, operate, names, parts } = await fleetOf(t, { files: OLD_KERNEL }, {}, {});
  const [{ node, host, once }] = parts;
  host.write(LOSE_A_GPU);
  await once();
  const matches = async () => (await ask('query', 'kernel.major == 5', '-o', 'name')).stdout;
  // Newer servers add the architecture in their tables.
  for (const kernelVersion of ['5.15.0', '5.15.0 (amd64)']) {
    await node.patchStatus({ nodeInfo: { kernelVersion } });
    t.is(await matches(), `node/${node.name}\n`);
  }

  await node.patchStatus({ nodeInfo: { kernelVersion: '6.1.0' } });
  t.is(await matches(), '');
  const history = await operate('history', node.name);
  t.regex(history.stdout, /7 GPUs, was 8/);
  for (const { stdout } of [
    await ask('query'),
    await ask('drift'),
    await operate('diff', names[0], names[1]),
    history,
  ])
    t.regex(stdout, new RegExp(`^Unknown: ${node.name} .*names another kernel`, 'm'));
});

test("a report is not taken for current while its agent's pod is not running", async (t) => {
  const { ask, operate, parts } = await fleetOf(t, {}, {});
  const [{ cluster, node, host, start }] = parts;
  host.write(LOSE_A_GPU);
  const agent = await start({ env: { KUBERNETES_SERVICE_HOST: '127.0.0.1' } });
  await reportOf(node).until(({ spec }) => spec.summary.gpus === 7);
  await agent.stop();
  const labels = { 'app.kubernetes.io/name': 'hostcaps' };
  const pod = await createPod(t, cluster, { name: 'agent', labels }, { nodeName: node.name });
  const setState = (state) =>
    cluster.api.merge(`${pod.path}/status`, {
      status: { phase: 'Running', containerStatuses: [{ name: 'main', state }] },
    });
  const unknown = async () => {
    const results = [await ask('query', '-o', 'json'), await ask('query', node.name, '-o', 'json')];
    return results.map(({ stdout }) => JSON.parse(stdout).unknown.map(({ name }) => name));
  };

  await setState({ running: {} });
  t.deepEqual(await unknown(), [[], []]);
  await setState({ waiting: { reason: 'CrashLoopBackOff' } });
  t.deepEqual(await unknown(), [[node.name], [node.name]]);
  await pod.remove();
  for (const { stdout } of [await ask('drift'), await ask('plan', '-f', temporaryFile(t, '{}'))])
    t.regex(stdout, new RegExp(`${node.name} .*agent's pod is not running`));
  t.regex((await operate('history', node.name)).stdout, /7 GPUs, was 8[^]*pod is not running/);
  t.regex((await ask('status', '--problems')).stdout, /agent-gone[^]*lost-hardware/);

  const kubeconfig = await serviceAccountKubeconfig(cluster, 'no-pods', [
    { apiGroups: ['', 'hostcaps.dev'], resources: ['nodes', 'hostreports'], verbs: ['list'] },
  ]);
  const limited = await runProgram(t, {
    host,
    args: ['query', node.name, '--kubeconfig', kubeconfig],
  });
  t.regex(limited.stdout, /1 of 1 node matches/);
  t.regex(limited.stderr, /^warning: you may not list pods[^\n]*\n$/);
});

test('diff and drift exit 0 only for hosts that were seen to be alike', async (t) => {
  const inRack = (rack, more = {}) => ({ labels: { rack }, ...more });
  const [noKernel, badOs] = [
    { probes: { disable: ['kernel'] } },
    { files: { 'etc/os-release': '' } },
  ];
  const { ask, operate, names, parts } = await fleetOf(
    t,
    inRack('off', noKernel),
    inRack('off', noKernel),
    inRack('failed', badOs),
    inRack('failed', badOs),
    inRack('mixed'),
    inRack('mixed', noKernel),
    inRack('off', NO_REPORT),
  );
  const codes = async (...args) => {
    const run = args[0] === 'diff' ? operate : ask;
    return [(await run(...args)).code, (await run(...args, '--fail-on', 'difference')).code];
  };
  for (const [first, expected] of [
    [0, [0, 0]],
    [2, [1, 0]],
    [4, [1, 0]],
  ] as const) {
    const pair = names.slice(first, first + 2);
    t.deepEqual(await codes('diff', ...pair), expected);
    t.deepEqual(await codes('drift', '--by', 'rack', ...pair), expected);
  }
  t.regex((await operate('diff', names[2], names[3])).stdout, /its agent failed to read os/);

  const withNoReport = ['drift', '--by', 'rack', names[0], names[6]];
  t.deepEqual(await codes(...withNoReport), [1, 0]);
  for (const labels of [
    { 'kubernetes.io/os': 'windows' },
    { 'kubernetes.io/os': null, rack: null },
  ]) {
    await parts[6].node.label(labels);
    t.is((await ask(...withNoReport)).code, 0);
  }

  await parts[0].node.patchMetadata({ annotations: { 'hostcaps.dev/paused': 'true' } });
  t.deepEqual(await codes('diff', names[0], names[1]), [1, 0]);
  t.deepEqual(await codes('drift', '--by', 'rack', names[0]), [1, 0]);
  await parts[0].node.label({ rack: 'alone' });
  t.is((await ask('drift', '--by', 'rack', names[0])).code, 0);
});

test('each Node meets its own report across pages, in a few requests', async (t) => {
  const { ask, parts } = await fleetOf(t, {});
  const [{ cluster, node, host }] = parts;
  const [{ fleet }, model] = [await node.labels(), await reportOf(node).get()];
  const { annotations } = (await node.get()).metadata;
  const copies = Array.from({ length: 600 }, (_, n) => `copy${['-', '.', ''][n % 3]}${n}`);
  const hasReport = (name) => !name.endsWith('7');
  const add = async (name) => {
    const metadata = { name, labels: { fleet }, annotations };
    const { uid } = (await cluster.api.post('/api/v1/nodes', { metadata })).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
    if (hasReport(name))
      await cluster.api.post(REPORTS_PATH, { ...model, metadata: { name, ownerReferences } });
  };
  for (let from = 0; from < copies.length; from += 20)
    await Promise.all(copies.slice(from, from + 20).map(add));

  const { nodes, unknown } = JSON.parse(
    (await ask('query', 'numa.nodes != 9', '-o', 'json')).stdout,
  );
  const namesOf = (list) => list.map(({ name }) => name);
  t.deepEqual(namesOf(nodes), [...copies.filter(hasReport), node.name].toSorted());
  t.deepEqual(namesOf(unknown), copies.filter((name) => !hasReport(name)).toSorted());

  const kubeconfig = await serviceAccountKubeconfig(cluster, 'reader', [
    { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] },
  ]);
  const countingReports = async (...words) => {
    const before = cluster.audit().length;
    const args = [...words, '-l', `fleet=${fleet}`, '-o', 'json', '--kubeconfig', kubeconfig];
    const { stdout } = await runProgram(t, { host, args });
    const made = cluster.audit().slice(before);
    const requests = made.filter(({ objectRef }) => objectRef?.resource === 'hostreports').length;
    return { ...JSON.parse(stdout), requests };
  };
  const pruned = await countingReports('prune', '--dry-run');
  t.deepEqual(namesOf(pruned.nodes.filter(({ report }) => report)), namesOf(nodes));
  t.is(pruned.requests, 3);

  const tolerations = [{ operator: 'Exists' }];
  await createWorkload(t, cluster, 'deployments', 'any', { tolerations });
  t.is((await countingReports('why', 'deploy/any')).requests, 0);
  const nodeSelector = { 'cpu.hostcaps.dev/sve': 'true' };
  await createWorkload(t, cluster, 'deployments', 'arm', { tolerations, nodeSelector });
  const { workloads, requests } = await countingReports('why', 'deploy/arm');
  t.like(workloads[0].groups[0], {
    nodes: namesOf(nodes),
    lacks: [{ why: 'the host does not have it' }],
  });
  t.is(requests, 3);
});
