import type { Config } from '../config/config.js';
import { GATE_ID, isInSpec, isPaused, type Change, type Entries } from '../model/entries.js';
import { parseCondition, type Condition } from '../model/entry-kinds.js';
import type { NodeClass, NodeState } from '../model/node.js';
import type { Skipped } from '../model/skipped.js';
import type { Source } from '../model/source.js';
import { formatTaintRecord } from '../model/taint-record.js';
import type { HostFacts } from '../probes/reading.js';
import { sourceNameOf } from '../rules/source.js';
import { agentMarks } from './agent-marks.js';
import { Answers, type LastKnown } from './answers.js';
import { Changes, type Grace } from './changes.js';
import { allSkipped, entryStatus, sourceStatus } from './findings.js';
import { judgeGate } from './gate.js';
import { lastKnownValues } from './last-known.js';
import { remember } from './memory.js';
import { karpenterClass } from './node-class.js';
import { OwnedNode, type Barrier, type IsRefused, type TaintMemory } from './ownership.js';
import {
  factsInPools,
  judgePool,
  poolSource,
  poolSourceName,
  withoutPools,
  withRulesOf,
  type Membership,
} from './pools.js';
import { RuleView } from './rule-view.js';
import { runRules, type RuleRuns } from './run-rules.js';
import { changesWithoutRoom, MAX_ENTRY_BYTES, taintsWithoutRoom } from './size.js';
import { backfillSource, configSource, hostSources, recordSources } from './sources.js';
import { formatStatus } from './status.js';

/** What a process learns as it goes. A first plan needs none of it. */
export interface History {
  /** From the last plan. */
  memory?: Partial<Plan['memory']>;
  isRefused?: IsRefused;
  /** The room for entries, where the server has less than usual. */
  maxBytes?: number;
  /** By default an absent entry goes at once. */
  graceOf?: (id: string) => Grace;
  /** How much work rules may do before the rest are left pending. By default all of them run. */
  ruleSteps?: number;
  /** Whether the agent runs in a pod. By default the status keeps what it says of that. */
  isInPod?: boolean;
  /** Whether the agent may not update its report. By default the status keeps that too. */
  isReportStale?: boolean;
}

export interface Plan {
  /** The sources that people are shown, with their states. */
  sources: Source[];
  changes: Change[];
  /** Every entry to send, because an apply drops what it omits. */
  entries: Entries;
  /** Entries to remove by name, because omitting them would not do. */
  evictions: string[];
  /** The text of the status annotation. It is made when first read, so a spread leaves it out. */
  status: string;
  /** The text of the annotation that lists our taints, as it is to be before any of them changes. */
  taintRecord: string | undefined;
  /** The entries to take off NFD's lists, so that its prune does not remove them. */
  relistedByNfd: string[];
  /** Whether managedFields must change, even if no value does. */
  changesOwnership: boolean;
  isPaused: boolean;
  skipped: Skipped[];
  gate: Condition | undefined;
  /** The keys that the gate asks about. */
  required: ReadonlySet<string>;
  nodeClass: NodeClass | undefined;
  /** Whether the Node is in each pool. */
  pools: readonly Membership[];
  /** Our entries that are absent. */
  leaving: ReadonlyMap<string, Grace>;
  /** Our entries that are unknown, and for each a source that cannot tell. */
  held: ReadonlyMap<string, Source>;
  /** False if rules were left pending for want of `ruleSteps`. */
  isComplete: boolean;
  /** What was decided about any entry, for `explain`. */
  answers: Answers;
  memory: {
    lastKnown: LastKnown;
    entries: Entries;
    taints: TaintMemory;
    ruleRuns: readonly RuleRuns[];
  };
}

/** Works out what the Node should carry. It reads nothing but its arguments, and changes none. */
export function evaluate(
  facts: HostFacts,
  config: Config,
  node: NodeState,
  history: History = {},
): Plan {
  const { isRefused, maxBytes = MAX_ENTRY_BYTES } = history;
  const excess = new Set<string>();
  const barrier: Barrier = (change) => {
    if (change.to !== undefined && excess.has(change.id)) return 'too-large';
    return isRefused?.(change) ? 'refused' : undefined;
  };
  // Rules and the gate depend on which labels find room, so a plan that is too large is made again.
  const ruleRuns: RuleRuns[] = [];
  let isComplete = true;
  for (;;) {
    const memory = {
      ...history.memory,
      ruleRuns: [...ruleRuns, ...(history.memory?.ruleRuns ?? [])],
    };
    const owned = new OwnedNode(node, barrier, memory.taints);
    const plan = planWith(facts, config, owned, { ...history, memory });
    const isEssential = ({ id }: Change) =>
      id === GATE_ID || plan.answers.ownerOf(id)?.kind === 'probe';
    // An entry that someone has removed gets its own room back.
    const isNew = ({ id }: Change) => Number(!memory.entries?.has(id));
    const inOrder = memory.entries
      ? plan.changes.toSorted((a, b) => isNew(a) - isNew(b))
      : plan.changes;
    const more = [
      ...changesWithoutRoom(inOrder, node.entries, isEssential, maxBytes),
      ...taintsWithoutRoom(inOrder, owned.published),
    ];
    ruleRuns.unshift(...plan.memory.ruleRuns);
    isComplete &&= plan.isComplete;
    if (more.length === 0)
      return Object.assign(plan, { isComplete, memory: { ...plan.memory, ruleRuns } });
    for (const id of more) excess.add(id);
  }
}

function planWith(
  facts: HostFacts,
  config: Config,
  node: OwnedNode,
  { memory, graceOf = () => 'over', ruleSteps = Infinity, isInPod, isReportStale }: History,
): Plan {
  const lastKnown = lastKnownValues(node, memory?.lastKnown ?? new Map(), config.allowRestricted);
  const fromConfig = configSource(config);
  const ruleRuns: RuleRuns[] = [];
  let isComplete = true;

  /** Asks each source in turn, except the gate. */
  const weigh = (readings: HostFacts, settings: Config, memberships: readonly Membership[]) => {
    const answers = new Answers({
      allowRestricted: config.allowRestricted,
      lastKnown,
      onNode: node.entries,
      toCome: [...config.rules.map(sourceNameOf), ...config.pools.map(poolSourceName)],
    });
    answers.add([
      ...hostSources(readings, withRulesOf(memberships, settings), node, lastKnown),
      ...recordSources(node, lastKnown),
      backfillSource(node),
      fromConfig,
      ...memberships.map(poolSource),
    ]);
    const view = new RuleView(answers, node, config.rules);
    const earlier = [...ruleRuns, ...(memory?.ruleRuns ?? [])];
    const rules = runRules(settings.rules, view, earlier, ruleSteps, memberships);
    ruleRuns.push(rules.runs);
    isComplete &&= rules.isComplete;
    return { answers, view };
  };

  const labels = config.pools.length > 0 && weigh(facts, withoutPools(config), []).view;
  const pools = labels ? config.pools.map((pool) => judgePool(pool, labels)) : [];
  const { answers } = weigh(factsInPools(facts, pools), config, pools);
  const gate = judgeGate(config, pools, answers, node, lastKnown);
  if (gate) answers.add([gate.source]);

  const planned = new Changes(answers, node, lastKnown, graceOf);
  const { changes, entries, published, leaving } = planned;
  const skipped = allSkipped(node, answers, planned);
  const condition = published.has(GATE_ID) && (entries.get(GATE_ID) ?? node.entries.get(GATE_ID));
  const nodeClass =
    karpenterClass(node.entries, (id) => node.published.has(id)) ??
    (config.isEmpty ? node.status.nodeClass : config.nodeClass);
  const status = new LazyStatus(() =>
    formatStatus({
      ...sourceStatus(node.status, answers.sources),
      ...entryStatus(node.status, planned),
      ...agentMarks(node.status, config, { isInPod, isReportStale }, changes.length > 0),
      skipped,
      nodeClass,
      gate: condition ? parseCondition(condition).status : undefined,
    }),
  );

  return Object.assign(status, {
    // The config comes last, as it does in rank.
    sources: [
      ...answers.sources.filter((each) => each.isReported && each !== fromConfig),
      fromConfig,
    ],
    changes,
    entries,
    evictions: planned.evictions(),
    taintRecord: formatTaintRecord(planned.taintsOnNode()),
    relistedByNfd: planned.relistedByNfd(),
    changesOwnership: [...node.entries.keys()].some(
      (id) => entries.has(id) !== node.isApplied(id) && !isInSpec(id),
    ),
    isPaused: isPaused(node.entries),
    skipped,
    gate: gate?.condition,
    required: new Set(gate?.keys),
    nodeClass,
    pools,
    leaving,
    held: planned.held,
    isComplete,
    answers,
    memory: { ...remember(node, planned), entries, ruleRuns },
  });
}

/**
 * Only a plan that is written needs its status, and with many labels that is a third of the work.
 * A getter in an object literal would keep the whole plan alive until V8's next full collection.
 */
class LazyStatus {
  readonly #format: () => string;
  #text: string | undefined;

  constructor(format: () => string) {
    this.#format = format;
  }

  get status(): string {
    return (this.#text ??= this.#format());
  }
}
