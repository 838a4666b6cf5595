// Cases whose results were recorded from a running NFD.
import fs from 'node:fs';
import path from 'node:path';
import { entryId } from '../../src/model/entries.js';
import { wholeQuantity } from '../../src/model/quantity.js';
import { CORPUS, corpusFile } from './corpus.js';

/** NFD loses these facts when the release has a plus sign. */
const KEPT_BY_US = {
  'feature-kernel-plus.json': {
    'example.com/kernel.version.major': '6',
    'example.com/kernel.version.minor': '6',
    'example.com/kernel.version.revision': '51',
    'feature.node.kubernetes.io/no-major': 'true',
  },
};

export const RULE_CASES = CORPUS ? fs.readdirSync(path.join(CORPUS, 'nfd/rules')) : [];

/** Entries by id, from the form in which a case gives them. */
export function entriesOf({ labels = {}, annotations = {}, extendedResources = {}, taints = [] }) {
  const ofKind = (kind, values, normalise = (value) => value) =>
    Object.entries(values).map(([key, value]) => [entryId(kind, key), normalise(value)]);
  return new Map<string, string>([
    ...ofKind('label', labels),
    ...ofKind('annotation', annotations),
    ...ofKind('resource', extendedResources, wholeQuantity),
    ...taints.map(({ key, effect, value = '' }) => [`taint:${key}:${effect}`, value]),
  ]);
}

/** `effect` is what its objects must do, as `effectOf` gives it. Where we differ from NFD, it is ours. */
export function ruleCase(name) {
  const { files, objects, expected, enableTaints } = JSON.parse(corpusFile('nfd/rules', name));
  const allowed = [...entriesOf(expected)].filter(([id]) => !/\bk8s\.io\//.test(id));
  return {
    files,
    objects,
    nfd: { labels: true, taints: enableTaints ?? false },
    effect: { set: { ...Object.fromEntries(allowed), ...KEPT_BY_US[name] }, removed: [] },
  };
}

export function effectOf(before, after) {
  return {
    set: Object.fromEntries([...after].filter(([id, value]) => before.get(id) !== value)),
    removed: [...before.keys()].filter((id) => !after.has(id)),
  };
}
