import fs from 'node:fs';
import ava from 'ava';
import { loadAll } from 'js-yaml';
import { createApiClient } from './api-client.js';
import { CHART, helmOn, renderChart } from './chart.js';
import { CLUSTER } from './cluster-tests.js';
import { startControlPlane } from './control-plane.js';
import { testIf } from './requires.js';
import { applyRights, SYSTEM } from './rights.js';
import { Scope } from './scope.js';
import { TestNode } from './test-node.js';
import { eventually } from './wait.js';

let count = 0;

/** A Node that is not registered yet, and the credentials of an agent's pod on it. */
async function placePod(t, cluster) {
  const node = new TestNode(cluster, `node-${count++}`);
  const { name } = node;
  const containers = [{ name: 'a', image: 'a' }];
  await cluster.api.post(`${SYSTEM}/pods`, {
    metadata: { name },
    spec: { nodeName: name, serviceAccountName: 'hostcaps', containers },
  });
  const { status } = await cluster.api.post(`${SYSTEM}/serviceaccounts/hostcaps/token`, {
    spec: { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name } },
  });
  const tls = { ca: fs.readFileSync(cluster.authority.certFile) };
  const pod = createApiClient(t, cluster.url, tls, status.token);
  return {
    node,
    pod,
    /** Applies parts of the Node, as the agent does. */
    apply: (parts: any, manager = 'hostcaps') =>
      pod.apply(`${node.path}/status?fieldManager=${manager}&force=true`, {
        apiVersion: 'v1',
        kind: 'Node',
        ...parts,
        metadata: { name, ...parts.metadata },
      }),
    kubeconfig: cluster.kubeconfig(name, { token: status.token }),
  };
}

/** Installs the chart's rights and policies, and waits until they are in force. */
async function installChart(t, cluster, values) {
  // The server says nothing when it has loaded a policy, so each one denies a label of its own.
  const marker = `hostcaps.dev/install-${count++}`;
  const objects: any[] = loadAll(renderChart(values));
  objects
    .find((object) => object?.kind === 'ValidatingAdmissionPolicy')
    .spec.validations.unshift({
      expression: `!object.metadata.?labels[?'${marker}'].hasValue()`,
      message: 'in force',
    });
  await applyRights(cluster, objects);
  const { node, pod } = await placePod(t, cluster);
  await node.create();
  const [{ verbs }] = objects.find((object) => object?.kind === 'ClusterRole').rules;
  const path = verbs.includes('patch') ? node.path : `${node.path}/status`;
  let answer;
  const isInForce = async () => {
    const body = { metadata: { labels: { [marker]: '' } } };
    answer = await pod.merge(`${path}?dryRun=All`, body).catch((error) => error.message);
    return /in force/.test(answer);
  };
  await eventually(isInForce, { timeout: 60_000, explain: () => answer });
}

/** Gives a test file one control plane, on which each test installs the chart and gets a pod. */
export function chartTests(...needs) {
  const scope = new Scope();
  let cluster, installed;
  if (CLUSTER.available && CHART.available)
    ava.before(async () => (cluster = await startControlPlane(scope, CLUSTER.available)));
  ava.after.always(() => scope.close());

  async function install(t, values) {
    if (installed !== JSON.stringify(values)) await installChart(t, cluster, values);
    installed = JSON.stringify(values);
  }
  async function setUp(t, values = {}) {
    await install(t, values);
    return placePod(t, cluster);
  }
  return {
    test: testIf(CLUSTER, CHART, ...needs).serial,
    setUp,
    install,
    helm: helmOn(() => cluster.adminKubeconfig),
    placePod: (t) => placePod(t, cluster),
    cluster: () => cluster,
  };
}

/** Asserts that the policy or RBAC refuses a request. */
export async function denied(t, promise, message, what?) {
  t.is((await t.throwsAsync(promise, { message }, what))?.status, 403, what);
}
