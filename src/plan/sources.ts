// The sources that need no rule to run: the host's, the config, and what the Node itself gives.
import { EMPTY_CONFIG, type Config } from '../config/config.js';
import { groupBy } from '../model/collections.js';
import { ANY_ENTRY, keySet, NO_KEYS } from '../model/key-set.js';
import { BETA_KEYS } from '../model/keys.js';
import {
  BACKFILL_SOURCE,
  CONFIG_SOURCE,
  defineSource,
  offersOf,
  type Source,
} from '../model/source.js';
import { OBJECT_READINGS } from '../nfd/objects/readings.js';
import { NFD_FEATURES_SOURCE } from '../probes/features.js';
import { PROBES } from '../probes/list.js';
import { DISABLED, type HostFacts } from '../probes/reading.js';
import { probeSources } from '../probes/source.js';
import type { LastKnown } from './answers.js';
import { UNRECORDED } from './last-known.js';
import { nodeClassLabel } from './node-class.js';
import type { OwnedNode } from './ownership.js';
import { isNeeded, pathsRead } from './probing.js';
import { storedParentOf } from './status.js';

export function hostSources(
  facts: HostFacts,
  config: Config,
  node: OwnedNode,
  lastKnown: LastKnown,
): Source[] {
  // Only the status remembers which probes a config that is now empty had turned off.
  const isOff = (name: string) =>
    config.disabledProbes.includes(name) ||
    (config.isEmpty && node.status.states.get(name) === 'disabled');
  const paths = pathsRead(config, facts);
  const probed = PROBES.filter(
    (probe) => isNeeded(probe, paths) || (facts.has(probe.name) && !probe.files),
  ).flatMap((probe) => {
    // Outside NFD mode, rules may read NFD's feature files, and their labels are not published.
    const isFactsOnly = probe.name === NFD_FEATURES_SOURCE && !config.nfd;
    return probeSources(
      isFactsOnly ? { ...probe, files: undefined } : probe,
      isOff(probe.name) ? DISABLED : facts.get(probe.name),
    );
  });
  return [
    ...probed,
    ...(config.nfd?.map(probed) ?? []),
    ...(config.nfdObjects?.sources(facts, probed, node.name, lastKnown) ?? []),
  ];
}

/** A broken file leaves the last good config in force, and that one still answers. */
export function configSource({ labels, nodeClass, isEmpty, error }: Config): Source {
  const health = error ? 'failed' : 'ok';
  return defineSource({
    name: CONFIG_SOURCE,
    kind: 'config',
    keys: ANY_ENTRY,
    state: isEmpty && !error ? 'unavailable' : health,
    error: error ?? (isEmpty ? EMPTY_CONFIG : undefined),
    offers: offersOf('label', nodeClass ? new Map([...labels, nodeClassLabel(nodeClass)]) : labels),
    unknown: isEmpty ? ANY_ENTRY : NO_KEYS,
  });
}

/** The cloud controller copies each beta key over its standard key, so another value would start a fight. */
export function backfillSource(node: OwnedNode): Source {
  const values = [...BETA_KEYS].flatMap(([key, betaKey]) => {
    const value = node.entries.get(betaKey);
    return value && node.mayWrite(key) ? [[key, value] as const] : [];
  });
  return defineSource({
    name: BACKFILL_SOURCE,
    kind: 'backfill',
    state: 'ok',
    keys: keySet([...BETA_KEYS.keys()]),
    offers: offersOf('label', values),
    accountOf: (key) => ({ evidence: [`the Node's label ${BETA_KEYS.get(key)}`] }),
  });
}

/** Sources that keep the entries which we published earlier and which no current source could give. */
export function recordSources(node: OwnedNode, lastKnown: LastKnown): Source[] {
  const holding = (name: string, error: string, ids: string[]) =>
    defineSource({ name, kind: 'record', state: 'unavailable', error, keys: keySet(ids) });

  const standard = [...BETA_KEYS.keys()].filter((key) => node.hasOurValue(key));
  const givenBy = (name: string) => standard.filter((key) => lastKnown.get(key)?.source === name);
  // A copy stays after its beta key has gone, unless something else gives the key.
  const copies = defineSource({
    name: BACKFILL_SOURCE,
    kind: 'record',
    state: 'ok',
    keys: NO_KEYS,
    offers: offersOf(
      'label',
      givenBy(BACKFILL_SOURCE).map((key) => [key, node.entries.get(key) ?? '']),
    ),
  });
  const bySource = groupBy(node.published, ([, source = UNRECORDED]) => source);
  return [
    copies,
    holding(UNRECORDED, 'it may be a copy of a beta key that has gone', givenBy(UNRECORDED)),
    ...[...bySource]
      .filter(([name]) => name !== UNRECORDED && !isRecognised(name))
      .map(([name, entries]) =>
        holding(
          name,
          'this version of hostcaps has no such source',
          entries.map(([id]) => id),
        ),
      ),
  ];
}

function isRecognised(storedName: string): boolean {
  const name = storedParentOf(storedName) ?? storedName;
  return (
    [CONFIG_SOURCE, BACKFILL_SOURCE, ...OBJECT_READINGS].includes(name) ||
    PROBES.some((probe) => probe.name === name)
  );
}
