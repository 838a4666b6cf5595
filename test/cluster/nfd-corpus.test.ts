// NFD's recorded results, from the built program on the real API server.
import ava from 'ava';
import { installNfdCrds } from '../helpers/chart-crds.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { createHostTree } from '../helpers/host-tree.js';
import { effectOf, entriesOf, RULE_CASES, ruleCase } from '../helpers/nfd-corpus.js';
import { createObject } from '../helpers/object-cluster.js';
import { runProgram } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';

const { test, setUp } = clusterTests();

async function entriesOn(node) {
  const { metadata, spec, status } = await node.get();
  // The agent's own records have no counterpart in NFD's results.
  const {
    'hostcaps.dev/status': _,
    'hostcaps.dev/taints': __,
    ...annotations
  } = metadata.annotations;
  return entriesOf({ ...metadata, annotations, extendedResources: status.capacity, ...spec });
}

if (RULE_CASES.length === 0) ava.skip("NFD's recorded results need HOSTCAPS_CORPUS", () => {});

for (const name of RULE_CASES) {
  test(name, async (t) => {
    const { files, objects, nfd, effect } = ruleCase(name);
    const host = createHostTree(t, files, {});
    const { cluster } = await setUp(t, { host, registered: false });
    await installNfdCrds(cluster);
    for (const { metadata } of objects.filter(({ kind }) => kind === 'NodeFeature')) {
      const namespace = {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: metadata.namespace },
      };
      await cluster.api.apply(
        `/api/v1/namespaces/${metadata.namespace}?fieldManager=test`,
        namespace,
      );
    }
    const node = new TestNode(cluster, 'n1');
    await node.create();
    t.teardown(() => node.delete());
    const once = async () => {
      const args = ['--once', '--kubeconfig', cluster.adminKubeconfig, '--node-name', node.name];
      const config = { nfd: { ...nfd, objects: true } };
      const { code, stderr } = await runProgram(t, { host, config, args });
      t.is(code, 0, stderr);
    };

    await once();
    const before = await entriesOn(node);
    for (const object of objects) await createObject(t, cluster, object);
    await once();
    t.deepEqual(effectOf(before, await entriesOn(node)), effect);

    const version = await node.version();
    await once();
    t.is(await node.version(), version);
  });
}
