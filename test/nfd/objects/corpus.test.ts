// Cases whose results were recorded from a running NFD.
import test from 'ava';
import { createHostTree } from '../../helpers/host-tree.js';
import { effectOf, RULE_CASES, ruleCase } from '../../helpers/nfd-corpus.js';
import { planOnTree } from '../../helpers/nfd-objects.js';

if (RULE_CASES.length === 0) test.skip("NFD's recorded results need HOSTCAPS_CORPUS", () => {});

for (const name of RULE_CASES) {
  test(name, async (t) => {
    const { files, objects, nfd, effect } = ruleCase(name);
    const tree = createHostTree(t, files, {});
    // The server selects a Node's own NodeFeatures.
    const selected = objects.filter(
      ({ kind, metadata }) =>
        kind !== 'NodeFeature' || metadata.labels?.['nfd.node.kubernetes.io/node-name'] === 'n1',
    );
    const before = (await planOnTree(tree, [], nfd)).entries;
    t.deepEqual(effectOf(before, (await planOnTree(tree, selected, nfd)).entries), effect);
  });
}
