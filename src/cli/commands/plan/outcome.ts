// What the files would do to one Node.
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_CONFIG, type Config } from '../../../config/config.js';
import { WHY_NO_REPORT, type FleetHost } from '../../../kube/fleet-hosts.js';
import { isInSpec, isPaused, type Change } from '../../../model/entries.js';
import { idOfSkipped } from '../../../model/skipped.js';
import { CONFIG_SOURCE } from '../../../model/source.js';
import { NFD_RULES } from '../../../nfd/objects/readings.js';
import type { Plan } from '../../../plan/evaluate.js';
import { OwnedNode } from '../../../plan/ownership.js';
import { storedParentOf } from '../../../plan/status.js';
import { isInNfdMode, type Doubt } from './doubts.js';
import { isSameSkip, predict, type Prediction } from './prediction.js';
import type { Scenario } from './scenario.js';

export type Delay = 'paused' | 'nfd-objects-off';

export interface Outcome extends Prediction {
  /** Changes that wait for something else to be changed. */
  deferred: [Delay, Change[]][];
}

type Preview = NonNullable<Scenario['preview']>;

const NOTHING: Prediction = { changes: [], skipped: [], doubts: [] };

export function outcomeOn(host: FleetHost, scenario: Scenario): Outcome {
  try {
    return outcomeByReport(host, scenario);
  } catch {
    // A report can lack what a probe always gives. An error with another cause is thrown again.
    return outcomeByReport({ ...host, report: undefined, whyNoReport: 'damaged' }, scenario);
  }
}

function outcomeByReport(host: FleetHost, scenario: Scenario): Outcome {
  const { config, isConfigNew, objects, preview } = scenario;
  const node = new OwnedNode(host.view);
  const { states } = node.status;
  const followsObjects = config
    ? Boolean(config.nfdObjects)
    : states.size === 0 || states.has(NFD_RULES);

  let prediction = NOTHING;
  if (config && isConfigNew)
    prediction = predict(host, node, config, objects?.readings(host.view.name, 'next'), scenario);
  else if (preview && followsObjects) prediction = effectOfObjects(host, node, scenario, preview);

  const isOnHold = isPaused(node.entries);
  const { changes, skipped, doubts } = host.report
    ? prediction
    : withNoReport(prediction, WHY_NO_REPORT[host.whyNoReport]);
  const deferred: Outcome['deferred'] = isOnHold ? [['paused', changes]] : [];
  if (preview && !followsObjects && host.report) {
    // The chart widens the policy when the setting is turned on.
    const effect = effectOfObjects(host, node, { ...scenario, policy: undefined }, preview);
    deferred.push(['nfd-objects-off', effect.changes]);
  }
  return {
    changes: isOnHold ? [] : changes,
    skipped,
    doubts: isOnHold ? doubts.map((doubt) => ({ ...doubt, risks: [] })) : doubts,
    deferred: deferred.filter(([, waiting]) => waiting.length > 0),
  };
}

/** There may be no agent, so not even a fixed label is sure to arrive. */
function withNoReport({ changes, doubts }: Prediction, why: string): Prediction {
  const risks = [...changes, ...doubts.flatMap((doubt) => doubt.risks)];
  return { ...NOTHING, doubts: [{ source: 'report', why, ids: [], prefixes: [''], risks }] };
}

/** Plans with and without the files' objects, so that what has another cause cancels out. */
function effectOfObjects(
  host: FleetHost,
  node: OwnedNode,
  scenario: Scenario,
  preview: Preview,
): Prediction {
  const known = scenario.config;
  const config = known
    ? { ...known, nfdObjects: known.nfdObjects ?? preview.nfdObjects }
    : configByStatus(node, preview);
  const at = (moment: 'now' | 'next') =>
    predict(host, node, config, scenario.objects?.readings(host.view.name, moment), scenario);
  const next = at('next');
  if (next.changes.length + next.skipped.length + next.doubts.length === 0) return NOTHING;
  const now = at('now');
  const isProposed = ({ source }: { source: string }) => preview.names.has(source);
  const isListing = ({ source, prefixes }: Doubt) =>
    prefixes.length > 0 && scenario.objects?.readings(host.view.name, 'next').has(source);
  const effect: Prediction = {
    changes: next.changes.filter(
      (change) =>
        isProposed(change) ||
        !now.changes.some(({ id, to }) => id === change.id && to === change.to),
    ),
    skipped: next.skipped.filter(
      (entry) => isProposed(entry) || !now.skipped.some((old) => isSameSkip(old, entry)),
    ),
    doubts: next.doubts.filter(
      (doubt) =>
        isProposed(doubt) ||
        isListing(doubt) ||
        !now.doubts.some((old) => isDeepStrictEqual(old, doubt)),
    ),
  };
  return known ? effect : withoutGuesses(effect, next.plan, node);
}

/** As much of the config in force as the Node's status shows. */
function configByStatus(node: OwnedNode, { nfdObjects, nfd }: Preview): Config {
  const off = [...node.status.states].filter(([, state]) => state === 'disabled');
  return {
    ...DEFAULT_CONFIG,
    nfdObjects,
    nfd: isInNfdMode(node) ? nfd : undefined,
    disabledProbes: off.map(([name]) => name),
  };
}

/** The config outranks objects, decides whether their taints count, and sets up the labels beneath theirs. */
function withoutGuesses(effect: Prediction, { answers }: Plan, node: OwnedNode): Prediction {
  const isConfigs = (id: string) => {
    const source = node.published.get(id) ?? '';
    return (storedParentOf(source) ?? source) === CONFIG_SOURCE && !source.startsWith('nfd:');
  };
  const isGuess = ({ id, to, source }: Change) => {
    if (isInSpec(id)) return to !== undefined && !node.published.has(id);
    const owner = answers.ownerOf(id);
    return owner !== undefined && (to === undefined || source === owner.name);
  };
  const changes = effect.changes.filter(({ id }) => !isConfigs(id));
  const risks = changes.filter(isGuess);
  const guesses: Doubt = {
    source: CONFIG_SOURCE,
    why: 'the config in force decides it',
    ids: risks.map(({ id }) => id),
    prefixes: [],
    risks,
  };
  return {
    changes: changes.filter((change) => !isGuess(change)),
    skipped: effect.skipped.filter((entry) => !isConfigs(idOfSkipped(entry))),
    doubts: [...effect.doubts, ...(risks.length > 0 ? [guesses] : [])],
  };
}
