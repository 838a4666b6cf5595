// What Helm prints after an install, with each command in it run for real.
import { chartTests } from '../helpers/chart-cluster.js';
import { CHART_DIRECTORY } from '../helpers/chart.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { runProgram } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';
import { findTools, howToGet, KUBECTL } from '../helpers/tools.js';

const tools = findTools(KUBECTL);
const { test, helm, cluster } = chartTests({ available: tools, advice: howToGet(KUBECTL) });

const IMAGE = { repository: 'example.com/hostcaps' };
const notesIn = (output: string) => output.slice(output.indexOf('\nNOTES:\n'));
const commandsIn = (notes: string) => Array.from(notes.matchAll(/^ {2}(\S.*)/gm), (m) => m[1]);
const notesFor = async (t, values) =>
  notesIn(await helm.upgrade(t, { image: IMAGE, ...values }, '--dry-run=server'));

test('a plain install gets five commands, and no warning', async (t) => {
  const notes = await notesFor(t, {});
  t.is(commandsIn(notes).length, 5);
  t.is(commandsIn(notes)[0], 'kubectl rollout status -n kube-system daemonset/hostcaps');
  t.notRegex(notes, /WARNING|taint|nfd|namespace/);
});

test('each further note appears with the value that it is about', async (t) => {
  const objects = { config: { nfd: { objects: true } } };
  for (const [values, note] of [
    [{ image: {} }, /WARNING: No image is published/],
    [{ admissionPolicy: { enabled: false } }, /WARNING: The admission policy is off/],
    [{ criSocket: '/run/a/b.sock' }, /WARNING: criSocket/],
    [{ config: { liftTaint: true } }, /hostcaps.dev\/not-ready/],
    [objects, /WARNING: .* lacks NFD's CRDs/],
  ] as const)
    t.regex(await notesFor(t, values), note);
  t.notRegex(await notesFor(t, { ...objects, nfdCrds: { enabled: true } }), /WARNING/);
  t.notRegex(await notesFor(t, { config: { report: false } }), /hostreports/);
});

test('an upgrade names the taints that have left the config', async (t) => {
  const taints = [{ key: 'example.com/gpu', effect: 'NoSchedule' }];
  await helm.upgrade(t, { config: { report: false, rules: [{ name: 'a', taints }] } });
  t.regex(await notesFor(t, {}), /will remove them: example.com\/gpu$/m);
  await helm.run(t, 'uninstall', 'hostcaps');
});

test('every command works, for a release with another name and namespace', async (t) => {
  const { api, adminKubeconfig } = cluster();
  const config = { nfd: { labels: true } };
  const values = temporaryFile(t, JSON.stringify({ image: IMAGE, config }));
  const release = ['edge', CHART_DIRECTORY, '--namespace', 'agents', '--create-namespace'];
  const notes = notesIn(await helm.run(t, 'install', ...release, '--no-hooks', '-f', values));

  // No controller runs here, so the test makes the DaemonSet's pod and status.
  const daemonSet = '/apis/apps/v1/namespaces/agents/daemonsets/edge-hostcaps';
  const { template } = (
    await api.merge(`${daemonSet}/status`, { status: { observedGeneration: 1 } })
  ).spec;
  await api.post('/api/v1/namespaces/agents/pods', {
    metadata: { ...template.metadata, name: 'agent' },
    spec: { ...template.spec, priorityClassName: undefined },
  });
  const node = new TestNode(cluster(), 'worker');
  await node.create();
  const host = createHostTree(t);
  const hostcaps = (...args) =>
    runProgram(t, {
      host,
      config: { ...config, report: true },
      args: [...args, '--kubeconfig', adminKubeconfig],
      env: { NODE_NAME: node.name },
    });
  t.is((await hostcaps('--once')).code, 0);

  const env = { HOME: temporaryDirectory(t), KUBECONFIG: adminKubeconfig };
  const kubectl = (...args) => startProcess(t, tools.kubectl, args, { env }).exited;
  const outputs = [];
  for (const command of commandsIn(notes)) {
    const [program, verb, ...args] = command.split(' ');
    t.is(program, 'kubectl');
    let result = await (verb === 'hostcaps' ? hostcaps(...args) : kubectl(verb, ...args));
    if (verb === 'exec') {
      // kubectl gets as far as the pod, which no kubelet runs.
      t.regex(result.stderr, /pod agent does not have a host assigned/);
      const [inPod, ...itsArgs] = args.slice(args.indexOf('--') + 1);
      t.is(inPod, 'hostcaps');
      result = await hostcaps(...itsArgs);
    }
    t.is(result.code, 0, `${command}: ${result.stdout}${result.stderr}`);
    outputs.push(result.stdout);
  }
  t.is(outputs.length, 7);
  t.regex(outputs[0], /"edge-hostcaps" successfully rolled out/);
  t.regex(outputs[1], /^worker .* ubuntu +6\.12\.38_deb13-amd64 +1$/m);
  t.regex(outputs[2], /^worker +ubuntu 24.04/m);
  t.like((await api.get('/api/v1/namespaces/agents')).metadata.labels, {
    'pod-security.kubernetes.io/enforce': 'privileged',
  });
});
