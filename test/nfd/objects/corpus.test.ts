// Cases whose results were recorded from a running NFD.
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { entryId } from '../../../src/model/entries.js';
import { wholeQuantity } from '../../../src/model/quantity.js';
import { CORPUS, corpusFile } from '../../helpers/corpus.js';
import { createHostTree } from '../../helpers/host-tree.js';
import { NFD, planOnTree } from '../../helpers/nfd-objects.js';

/** NFD loses these facts when the release has a plus sign. */
const KEPT_BY_US = {
  'feature-kernel-plus.json': {
    'example.com/kernel.version.major': '6',
    'example.com/kernel.version.minor': '6',
    'example.com/kernel.version.revision': '51',
    [`${NFD}no-major`]: 'true',
  },
};

function expectedEntries({ labels, annotations, extendedResources, taints }) {
  const ofKind = (kind, values, normalise = (value) => value) =>
    Object.entries(values).map(([key, value]) => [entryId(kind, key), normalise(value)]);
  return [
    ...ofKind('label', labels),
    ...ofKind('annotation', annotations),
    ...ofKind('resource', extendedResources, wholeQuantity),
    ...taints.map(({ key, effect, value = '' }) => [`taint:${key}:${effect}`, value]),
  ].filter(([id]) => !/\bk8s\.io\//.test(id));
}

const names = CORPUS ? fs.readdirSync(path.join(CORPUS, 'nfd/rules')) : [];
if (!CORPUS) test.skip("NFD's recorded results need HOSTCAPS_CORPUS", () => {});

for (const name of names) {
  test(name, async (t) => {
    const recorded = JSON.parse(corpusFile('nfd/rules', name).toString());
    const tree = createHostTree(t, recorded.files, {});
    const nfd = { labels: true, taints: recorded.enableTaints ?? false };
    // The server selects a Node's own NodeFeatures.
    const objects = recorded.objects.filter(
      ({ kind, metadata }) =>
        kind !== 'NodeFeature' || metadata.labels?.['nfd.node.kubernetes.io/node-name'] === 'n1',
    );
    const before = (await planOnTree(tree, [], nfd)).entries;
    const after = (await planOnTree(tree, objects, nfd)).entries;

    t.deepEqual(Object.fromEntries([...after].filter(([id, value]) => before.get(id) !== value)), {
      ...Object.fromEntries(expectedEntries(recorded.expected)),
      ...KEPT_BY_US[name],
    });
    t.deepEqual(
      [...before.keys()].filter((id) => !after.has(id)),
      [],
    );
  });
}
