// The rights that docs/install.md gives to agents that run as a systemd unit.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { createApiClient } from '../helpers/api-client.js';
import { chartTests, denied } from '../helpers/chart-cluster.js';
import { installNfdCrds } from '../helpers/chart-crds.js';
import { createHostTree } from '../helpers/host-tree.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { createObject, ruleObject } from '../helpers/object-cluster.js';
import { PROJECT } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { applyRights } from '../helpers/rights.js';
import { TestNode } from '../helpers/test-node.js';
import { eventually } from '../helpers/wait.js';

const { test, install, cluster } = chartTests();

const CONFIG = { nfd: { objects: true, taints: true } };
const LABEL = 'vendor.example/present';
const TAINT = { key: 'feature.node.kubernetes.io/vendor', effect: 'NoSchedule' };

function applyManifest(file, nodeName?) {
  const text = fs.readFileSync(path.join(PROJECT, 'systemd', file), 'utf8');
  return applyRights(cluster(), loadAll(text.replaceAll('NODE_NAME', nodeName)));
}

async function setUpNode(t, name) {
  await installNfdCrds(cluster());
  await createObject(
    t,
    cluster(),
    ruleObject('a', { labels: { [LABEL]: 'true' }, taints: [TAINT] }),
  );
  const node = new TestNode(cluster(), name);
  await node.create({ a: 'b' });
  await node.setTaints([]);
  const host = createHostTree(t);
  const once = (kubeconfig) =>
    runProgram(t, {
      host,
      config: CONFIG,
      args: ['--once', '--kubeconfig', kubeconfig, '--node-name', name],
    });
  // The server authorizes from a cache, which can trail a new role.
  async function untilLabelled(kubeconfig) {
    let stderr;
    await eventually(
      async () => {
        ({ stderr } = await once(kubeconfig));
        return LABEL in (await node.labels());
      },
      { explain: () => stderr },
    );
  }
  async function logIn(account, spec = {}) {
    const accounts = '/api/v1/namespaces/kube-system/serviceaccounts';
    const { token } = (await cluster().api.post(`${accounts}/${account}/token`, { spec })).status;
    const tls = { ca: fs.readFileSync(cluster().authority.certFile) };
    return {
      kubeconfig: cluster().kubeconfig(name, { token }),
      client: createApiClient(t, cluster().url, tls, token),
    };
  }
  return { node, once, untilLabelled, logIn };
}

test("with rbac-nfd-objects.yaml a kubelet's credentials follow the objects, but set no taint", async (t) => {
  const { node, once, untilLabelled } = await setUpNode(t, 'kubelet');
  const kubeconfig = kubeletKubeconfig(cluster(), node.name);
  await once(kubeconfig);
  t.is((await node.status()).sources['nfd-rules'].state, 'failed');
  await applyManifest('rbac-nfd-objects.yaml');
  await untilLabelled(kubeconfig);
  t.deepEqual(Object.values(await node.skipped()), ['refused']);
});

test('the account of rbac-taints.yaml follows the objects and taints its own Node only', async (t) => {
  const { node, untilLabelled, logIn } = await setUpNode(t, 'a.example.com');
  await applyManifest('rbac-taints.yaml', node.name);
  const { kubeconfig, client } = await logIn(`hostcaps-${node.name}`);
  await untilLabelled(kubeconfig);
  t.deepEqual(await node.taints(), [TAINT]);
  for (const each of ['kubelet', 'kubelet/status'])
    await denied(t, client.merge(`/api/v1/nodes/${each}`, {}), /cannot patch/);
});

test("a token of the chart's account that is bound to the Node is confined by the policy", async (t) => {
  const { node, untilLabelled, logIn } = await setUpNode(t, 'bound');
  await install(t, { config: CONFIG });
  const boundObjectRef = { apiVersion: 'v1', kind: 'Node', name: node.name };
  const { kubeconfig, client } = await logIn('hostcaps', { boundObjectRef });
  await untilLabelled(kubeconfig);
  t.deepEqual(await node.taints(), [TAINT]);
  await denied(t, client.merge(node.path, { spec: { unschedulable: true } }), /hostcaps may/);
});
