// The start-up gate: a condition that says whether the host meets the config's requirements.
import type { Config } from '../config/config.js';
import { GATE_ID, STARTUP_TAINT_IDS } from '../model/entries.js';
import { conditionValue, parseCondition, type Condition } from '../model/entry-kinds.js';
import { keySet } from '../model/key-set.js';
import { GATE_CONDITION } from '../model/keys.js';
import type { Requirement } from '../model/selector.js';
import {
  BACKFILL_SOURCE,
  CONFIG_SOURCE,
  defineSource,
  offersOf,
  type Source,
} from '../model/source.js';
import type { Answer, Answers, LastKnown } from './answers.js';
import type { OwnedNode } from './ownership.js';
import { poolSource, type Membership } from './pools.js';

const MAX_MESSAGE_LENGTH = 1024;

/** What can keep a requirement from being met, in the order in which they are reported. */
const VERDICTS = {
  missing: ['False', 'RequirementsNotMet', 'Missing'],
  refused: ['False', 'LabelRefused', 'The API server refused the label for'],
  'too-large': ['False', 'LabelRefused', 'The Node has no room for the label for'],
  conflict: ['False', 'LabelConflict', 'Another writer holds the label for'],
  unknown: ['Unknown', 'CannotTell', 'No source can tell'],
} as const;

interface Gate {
  condition: Condition;
  source: Source;
  /** The keys that it asks about. */
  keys: string[];
}

/** A requirement, and the source of its pool if the Node may or may not be in that. */
type Asked = Requirement & { doubt?: Source };

/** Undefined if the Node has no gate. */
export function judgeGate(
  config: Config,
  memberships: readonly Membership[],
  answers: Answers,
  node: OwnedNode,
  lastKnown: LastKnown,
): Gate | undefined {
  const ofPools = memberships.flatMap((membership): readonly Asked[] => {
    const { pool, isIn } = membership;
    if (isIn !== undefined) return isIn ? pool.require : [];
    const doubt = poolSource(membership);
    return pool.require.map((requirement) => ({ ...requirement, doubt }));
  });
  const require: Asked[] = [...config.require, ...ofPools];
  if (require.length === 0 && !config.liftTaint) return undefined;

  const verdicts = require.map((requirement) => {
    const verdict = judge(requirement, answers, node);
    return verdict && requirement.doubt ? 'unknown' : verdict;
  });
  const condition = conditionOf(require, verdicts);
  const isSure = require.some(({ doubt }) => !doubt);
  const unknown = require.filter(({ key, doubt }, n) =>
    doubt ? verdicts[n] : hostsAnswer(answers, key).state === 'unknown',
  );
  // It may even be unknown whether this Node has a gate.
  const holds =
    (!isSure && !config.liftTaint) || holdsCondition(condition, unknown, answers, node, lastKnown);
  // With nothing required, the taint stays until every source has answered.
  const isOpen =
    condition.status === 'True' &&
    (isSure || answers.sources.every(({ state }) => state !== 'pending'));
  return {
    condition,
    source: gateSource(condition, { liftTaint: config.liftTaint, isOpen, holds }),
    keys: require.map(({ key }) => key),
  };
}

function conditionOf(
  require: readonly Requirement[],
  verdicts: (keyof typeof VERDICTS | undefined)[],
): Condition {
  for (const [verdict, [status, reason, intro]] of Object.entries(VERDICTS)) {
    const texts = require.filter((_, n) => verdicts[n] === verdict).map(({ text }) => text);
    const message = `${intro}: ${texts.join('; ')}`.slice(0, MAX_MESSAGE_LENGTH);
    if (texts.length > 0) return { status, reason, message };
  }
  return { status: 'True', reason: 'RequirementsMet', message: 'The host meets every requirement' };
}

/** The host is judged by its own sources, and a label counts only if it reaches the Node. */
function judge(
  requirement: Requirement,
  answers: Answers,
  node: OwnedNode,
): keyof typeof VERDICTS | undefined {
  const { key } = requirement;
  if (node.isIgnored(key))
    return requirement.isMetBy(node.entries.get(key)) ? undefined : 'missing';
  const own = hostsAnswer(answers, key);
  if (own.state === 'unknown') return 'unknown';
  if (!requirement.isMetBy(own.state === 'present' ? own.value : undefined)) return 'missing';

  const planned = answers.answer(key);
  if (own.state === 'absent' || planned.state !== 'present') return undefined;
  const obstacle = node.obstacleTo(key, planned.value);
  const isMetOnNode = requirement.isMetBy(obstacle ? node.entries.get(key) : planned.value);
  return isMetOnNode ? undefined : (obstacle ?? 'conflict');
}

/**
 * While a requirement is unknown, the condition keeps its status, provided that the labels that are
 * held on the Node still agree with it.
 */
function holdsCondition(
  gate: Condition,
  unknown: readonly Asked[],
  answers: Answers,
  node: OwnedNode,
  lastKnown: LastKnown,
): boolean {
  const stored = lastKnown.get(GATE_ID)?.value;
  if (stored === undefined) return false;
  const earlier = parseCondition(stored);
  // Not even the message may change just because the agent has restarted.
  if (
    unknown.some(
      ({ key, doubt }) => doubt?.state === 'pending' || isPending(hostsAnswer(answers, key)),
    )
  )
    return gate.status === 'Unknown' || gate.status === earlier.status;
  if (gate.status !== 'Unknown') return false;

  const unmet = unknown.filter((requirement) => {
    const { key, doubt } = requirement;
    if (doubt) return false;
    const held = lastKnown.get(key)?.value;
    // Where another writer had already set our value, we wrote nothing, so their label is used.
    const isTheirs = held === undefined ? !node.mayWrite(key) : node.obstacleTo(key, held);
    if (held === undefined && requirement.isMetBy(undefined)) return false;
    return !requirement.isMetBy(isTheirs ? node.entries.get(key) : held);
  });
  if (earlier.status === 'True') return unmet.length === 0;
  const blamed = earlier.message?.split(/[:;] /) ?? [];
  return earlier.status === 'False' && unknown.some(({ text }) => blamed.includes(text));
}

/** Gives the condition, and lifts the start-up taint once the gate is open. */
function gateSource(
  gate: Condition,
  { liftTaint, isOpen, holds }: Record<'liftTaint' | 'isOpen' | 'holds', boolean>,
): Source {
  return defineSource({
    name: CONFIG_SOURCE,
    kind: 'gate',
    keys: keySet(liftTaint ? [GATE_ID, ...STARTUP_TAINT_IDS] : [GATE_ID]),
    state: holds ? 'unavailable' : 'ok',
    error: holds ? gate.message : undefined,
    offers: offersOf('condition', holds ? [] : [[GATE_CONDITION, conditionValue(gate)]]),
    lifts: liftTaint && isOpen ? STARTUP_TAINT_IDS : [],
    accountOf: () => ({ evidence: [gate.message] }),
  });
}

function isPending(answer: Answer): boolean {
  return answer.state === 'unknown' && answer.source.state === 'pending';
}

/** A key that was copied from the Node's own beta key says nothing about the host. */
function hostsAnswer(answers: Answers, key: string): Answer {
  return answers.answer(key, ({ name }) => name !== BACKFILL_SOURCE);
}
