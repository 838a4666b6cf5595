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

const MAX_MESSAGE_LENGTH = 1024;

/** What can keep a requirement from being met, the most telling first. */
const VERDICTS = {
  missing: ['False', 'RequirementsNotMet', 'Missing'],
  refused: ['False', 'LabelRefused', 'The API server refused the label for'],
  'too-large': ['False', 'LabelRefused', 'The Node has no room for the label for'],
  conflict: ['False', 'LabelConflict', 'Another writer holds the label for'],
  unknown: ['Unknown', 'CannotTell', 'No source can tell'],
} as const;

/** Undefined if the config has no gate. */
export function judgeGate(
  config: Config,
  answers: Answers,
  node: OwnedNode,
): Condition | undefined {
  if (config.require.length === 0 && !config.liftTaint) return undefined;
  const verdicts = config.require.map((requirement) => judge(requirement, answers, node));
  for (const [verdict, [status, reason, intro]] of Object.entries(VERDICTS)) {
    const texts = config.require.filter((_, n) => verdicts[n] === verdict).map(({ text }) => text);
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
 * Not knowing is no reason to shut an open gate, or to open a shut one. So the condition stays as it
 * was, for as long as the labels that are held on the Node bear it out.
 */
export function holdsCondition(
  gate: Condition,
  { require }: Config,
  answers: Answers,
  node: OwnedNode,
  lastKnown: LastKnown,
): boolean {
  const stored = lastKnown.get(GATE_ID)?.value;
  if (stored === undefined) return false;
  const earlier = parseCondition(stored);
  const unknown = require.filter(({ key }) => hostsAnswer(answers, key).state === 'unknown');
  // Not even the message may change just because the agent has restarted.
  if (unknown.some(({ key }) => isPending(hostsAnswer(answers, key))))
    return gate.status === 'Unknown' || gate.status === earlier.status;
  if (gate.status !== 'Unknown') return false;

  const unmet = unknown.filter((requirement) => {
    const { key } = requirement;
    const held = lastKnown.get(key)?.value;
    // Another writer's label stands in for a value that we gave but did not need to write.
    const isTheirs = held === undefined ? !node.mayWrite(key) : node.obstacleTo(key, held);
    if (held === undefined && requirement.isMetBy(undefined)) return false;
    return !requirement.isMetBy(isTheirs ? node.entries.get(key) : held);
  });
  if (earlier.status === 'True') return unmet.length === 0;
  const blamed = earlier.message?.split(/[:;] /) ?? [];
  return earlier.status === 'False' && unknown.some(({ text }) => blamed.includes(text));
}

/** Gives the condition, and lifts the start-up taint once the gate is open. */
export function gateSource(
  gate: Condition,
  config: Config,
  answers: Answers,
  holds: boolean,
): Source {
  // With nothing required, the taint waits for every source to have its say.
  const isReady =
    gate.status === 'True' &&
    (config.require.length > 0 || answers.sources.every(({ state }) => state !== 'pending'));
  return defineSource({
    name: CONFIG_SOURCE,
    kind: 'gate',
    keys: keySet(config.liftTaint ? [GATE_ID, ...STARTUP_TAINT_IDS] : [GATE_ID]),
    state: holds ? 'unavailable' : 'ok',
    error: holds ? gate.message : undefined,
    offers: offersOf('condition', holds ? [] : [[GATE_CONDITION, conditionValue(gate)]]),
    lifts: config.liftTaint && isReady ? STARTUP_TAINT_IDS : [],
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
