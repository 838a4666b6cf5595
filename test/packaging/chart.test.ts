import fs from 'node:fs';
import path from 'node:path';
import { load, loadAll } from 'js-yaml';
import { CHART, findObject, renderChart, shippedManifest } from '../helpers/chart.js';
import { createHostTree } from '../helpers/host-tree.js';
import { PROJECT } from '../helpers/paths.js';
import { printJson } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

const test = testIf(CHART);
const podOf = (manifest) => findObject(manifest, 'DaemonSet').spec.template.spec;
const variablesOf = ({ env }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));
const hostPathsOf = (pod) => pod.volumes.flatMap((volume) => volume.hostPath?.path ?? []);

test('the default pod has no privilege, no socket and nothing writable', (t) => {
  const pod = podOf(shippedManifest());
  const [container] = pod.containers;
  t.like(pod, {
    hostPID: undefined,
    securityContext: {
      runAsNonRoot: true,
      supplementalGroups: undefined,
      seccompProfile: { type: 'RuntimeDefault' },
    },
  });
  t.deepEqual(container.securityContext, {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ['ALL'] },
  });
  t.deepEqual(
    pod.volumes.flatMap(({ hostPath }) => hostPath ?? []),
    [
      ...['/proc', '/sys', '/etc', '/usr'].map((folder) => ({ path: folder, type: 'Directory' })),
      // A host without systemd or udev lacks these, and a type would keep the pod from starting.
      { path: '/run/systemd/units' },
      { path: '/run/udev/data' },
    ],
  );
  t.true(container.volumeMounts.every(({ readOnly }) => readOnly));
});

test("the chart's version is the package's", (t) => {
  const read = (file) => load(fs.readFileSync(path.join(PROJECT, file), 'utf8'));
  t.is(read('daemonset/chart/Chart.yaml').appVersion, read('package.json').version);
});

test('the config reaches the agent as it was given', async (t) => {
  const labels = { a: '1.10', b: true, 'c"\'\n---\nkind: Secret': '$(NODE_NAME)' };
  const manifest = renderChart({ config: { labels } });
  const printed = await printJson(t, {
    host: createHostTree(t),
    config: findObject(manifest, 'ConfigMap').data['config.yaml'],
  });
  t.like(printed, {
    labels: { a: '1.10', b: 'true' },
    skipped: [{ key: Object.keys(labels)[2], reason: 'invalid' }],
  });
  t.is(findObject(manifest, 'Secret'), undefined);
});

test("one value turns on NFD mode, and opens NFD's domain", (t) => {
  const policyOf = (manifest) => JSON.stringify(findObject(manifest, 'ValidatingAdmissionPolicy'));
  const manifest = renderChart({ config: { nfd: { labels: true } } });
  t.regex(policyOf(manifest), /feature.node.kubernetes.io/);
  t.notRegex(policyOf(shippedManifest()), /feature.node.kubernetes.io/);
  t.true(hostPathsOf(podOf(manifest)).includes('/etc'), 'which has its features.d');
});

test('the schema refuses a misspelt value, and a number that Helm may have altered', (t) => {
  t.throws(() => renderChart({ admissionPolicy: { enable: false } }), { message: /enable/ });
  t.throws(() => renderChart({ config: { labels: { a: 1.1 } } }), { message: /labels/ });
});

test('an expression that YAML took for a tag is refused, with no need of the hook', (t) => {
  for (const when of ['!rules.a', '!has(os.id)', '!(rules.a)']) {
    const rules = `rules:\n      - name: b\n        when: ${when}\n`;
    for (const config of [`  ${rules}`, `  pools:\n  - name: p\n    selector: a\n    ${rules}`])
      t.throws(() => renderChart(`config:\n${config}`), { message: /"b".*put it in quotes/ });
  }
  t.notThrows(() =>
    renderChart({ config: { rules: [{ name: 'a', when: false }, { name: 'b' }] } }),
  );
});

test('the policy allows each key that labelsFrom writes out, optional or not', (t) => {
  const labelsFrom = `{?"example.com/a": os.release.?A, 'example.com/b': 'b', ? 'c': os.release.?C}`;
  const manifest = renderChart({ config: { rules: [{ name: 'a', labelsFrom }] } });
  const { variables } = findObject(manifest, 'ValidatingAdmissionPolicy').spec;
  const { expression } = variables.find(({ name }) => name === 'named_labels_0');
  t.deepEqual(Object.keys(JSON.parse(expression)), ['c', 'example.com/a', 'example.com/b']);
});

test('a cluster before 1.30 must give up the policy in so many words', (t) => {
  t.throws(() => renderChart({}, '1.29.4'), { message: /needs Kubernetes 1.30/ });
  t.is(
    findObject(
      renderChart({ admissionPolicy: { enabled: false } }, '1.29.4'),
      'ValidatingAdmissionPolicy',
    ),
    undefined,
  );
});

test("a PodMonitor moves the listener to the node's address", (t) => {
  const manifest = renderChart({ podMonitor: { enabled: true } });
  const [container] = podOf(manifest).containers;
  t.is(variablesOf(container).HOSTCAPS_LISTEN, '[$(HOST_IP)]:9753');
  const names = container.env.map(({ name }) => name);
  t.true(names.indexOf('HOST_IP') < names.indexOf('HOSTCAPS_LISTEN'), 'or it is not expanded');
  t.is(container.livenessProbe.httpGet.host, undefined);
  t.is(
    findObject(manifest, 'PodMonitor').spec.podMetricsEndpoints[0].port,
    container.ports[0].name,
  );
});

test('an image may be named by digest, and the API server by address', (t) => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const [{ image, env }] = podOf(
    renderChart({
      image: { repository: 'example.com/a', digest },
      apiServer: { host: '192.0.2.1', port: 6443 },
    }),
  ).containers;
  t.is(image, `example.com/a@${digest}`);
  t.deepEqual(
    env.slice(1, 3).map(({ value }) => value),
    ['192.0.2.1', '6443'],
  );
});

test('settings are variables, and extraEnv replaces one', (t) => {
  const extraEnv = [{ name: 'HOSTCAPS_LOG_LEVEL', value: 'debug' }];
  const [container] = podOf(renderChart({ criSocket: '/run/a/$(B).sock', extraEnv })).containers;
  t.is(container.args, undefined);
  t.like(variablesOf(container), {
    HOSTCAPS_HOST_ROOT: '/host',
    HOSTCAPS_CONFIG: '/etc/hostcaps/config.yaml',
    HOSTCAPS_CRI_SOCKET: '/run/a/$$(B).sock',
  });
  t.deepEqual(
    container.env.filter(({ name }) => name === 'HOSTCAPS_LOG_LEVEL'),
    extraEnv,
  );
});

test("every term of the user's affinity also excludes virtual nodes", (t) => {
  const virtual = [
    { key: 'eks.amazonaws.com/compute-type', operator: 'NotIn', values: ['fargate'] },
    { key: 'type', operator: 'NotIn', values: ['virtual-kubelet'] },
    { key: 'virtual-kubelet.io/provider', operator: 'DoesNotExist' },
    { key: 'liqo.io/type', operator: 'NotIn', values: ['virtual-node'] },
    { key: 'node-role.kubernetes.io/virtual-node', operator: 'DoesNotExist' },
    {
      key: 'node.kubernetes.io/instance-type',
      operator: 'NotIn',
      values: ['eklet', 'virtual-node'],
    },
  ];
  const requiring = (...nodeSelectorTerms) => ({
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
  });
  t.deepEqual(podOf(shippedManifest()).affinity, requiring({ matchExpressions: virtual }));

  const pool = { key: 'pool', operator: 'Exists' };
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: ['a'] }];
  const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [] };
  const affinity = {
    ...requiring({ matchExpressions: [pool] }, { matchFields }, {}),
    podAntiAffinity,
  };
  const manifest = renderChart({ affinity, config: { interval: '1s' } }, undefined, []);
  const expected = requiring(
    { matchExpressions: [pool, ...virtual] },
    { matchFields, matchExpressions: virtual },
    {},
  );
  t.deepEqual(podOf(manifest).affinity, { ...expected, podAntiAffinity });
  t.deepEqual(findObject(manifest, 'Job').spec.template.spec.affinity, expected);
});

test('a hook checks a copy of the config, with no token and no host path', (t) => {
  const values = { config: { labels: { a: 'b\n---\nkind: Secret' } }, tolerations: [] };
  const manifest = renderChart(values, undefined, []);
  const [live, copy] = loadAll(manifest).filter((object) => object?.kind === 'ConfigMap');
  const job = findObject(manifest, 'Job');
  t.deepEqual(copy.data, live.data);
  t.not(copy.metadata.name, live.metadata.name);
  for (const { metadata } of [copy, job])
    t.is(metadata.annotations['helm.sh/hook'], 'pre-install,pre-upgrade');
  const pod = job.spec.template.spec;
  t.like(pod, {
    automountServiceAccountToken: false,
    serviceAccountName: undefined,
    priorityClassName: undefined,
    tolerations: [{ operator: 'Exists' }],
  });
  t.deepEqual(pod.volumes, [{ name: 'config', configMap: { name: copy.metadata.name } }]);
  t.is(pod.containers[0].image, podOf(manifest).containers[0].image);

  t.notRegex(shippedManifest(), /helm.sh\/hook/);
  for (const without of [{}, { ...values, validation: { enabled: false } }])
    t.notRegex(renderChart(without, undefined, []), /helm.sh\/hook/);
});

test('outside kube-system, a system priority class gets a quota', (t) => {
  const quotaFor = (values) =>
    findObject(renderChart(values, undefined, ['--namespace', 'agents']), 'ResourceQuota');
  t.deepEqual(quotaFor({}).spec.scopeSelector.matchExpressions, [
    { scopeName: 'PriorityClass', operator: 'In', values: ['system-node-critical'] },
  ]);
  t.is(quotaFor({ priorityClassName: 'high' }), undefined);
  t.is(quotaFor({ resourceQuota: { enabled: false } }), undefined);
  t.is(findObject(shippedManifest(), 'ResourceQuota'), undefined);
});
