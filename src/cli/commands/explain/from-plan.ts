// Reads what a plan decided about one entry.
import { splitId } from '../../../model/entries.js';
import { covers } from '../../../model/key-set.js';
import type { NodeState } from '../../../model/node.js';
import { idOfSkipped } from '../../../model/skipped.js';
import type { Source } from '../../../model/source.js';
import type { Plan } from '../../../plan/evaluate.js';
import { OwnedNode } from '../../../plan/ownership.js';
import { idOfKey, IGNORED, LEAVING, SOMEONE_ELSES, type Verdict } from './explanation.js';

export function idInPlan(key: string, { answers, skipped }: Plan, node: NodeState): string {
  const mentioned = new Set([
    ...node.entries.keys(),
    ...answers.givenIds(),
    ...answers.sources.flatMap(({ keys }) => [...keys.named.keys()]),
    ...skipped.map(idOfSkipped),
  ]);
  return idOfKey(key, (id) => mentioned.has(id));
}

/** With no real Node, whatever would be written counts as published. */
export function verdictOf(id: string, plan: Plan, node: NodeState | undefined): Verdict {
  const answer = plan.answers.answer(id);
  const onNode = node?.entries.get(id);
  const skips = plan.skipped.filter((entry) => idOfSkipped(entry) === id);
  const from = (source: Source | undefined, verdict: Verdict, shown?: unknown): Verdict => ({
    decision: verdict.decision,
    value: verdict.value ?? onNode,
    source: source?.name || verdict.source,
    detail: verdict.detail,
    evidence: [
      ...(source?.accountOf(id).evidence ?? []),
      ...(verdict.evidence ?? []),
      ...skips
        .filter((each) => each !== shown)
        .map(({ reason, message }) => `${reason}: ${message}`),
    ],
  });

  const winner = answer.state === 'present' ? answer : undefined;
  if (node && new OwnedNode(node).isIgnored(id)) {
    const evidence = winner ? [`${winner.source.name} would give ${winner.value}`] : [];
    return from(undefined, { ...IGNORED, evidence });
  }
  // A lesser source's skipped offer is not the reason while another source has the say.
  const skip = skips.find(
    ({ source }) => answer.state === 'absent' || source === answer.source.name,
  );
  const isHeld = answer.state === 'unknown' && plan.held.has(id);
  if (skip && !isHeld && (!plan.leaving.has(id) || skip.reason === 'refused')) {
    const source = plan.sources.find(({ name }) => name === skip.source);
    const verdict = {
      decision: `skipped (${skip.reason})`,
      source: skip.source,
      detail: skip.message,
    };
    return from(source, verdict, skip);
  }
  const lifter = plan.answers.sources.find(
    ({ kind, keys }) => kind === 'gate' && keys.named.has(id),
  );
  if (lifter && !winner && splitId(id).kind === 'taint')
    return from(lifter, whenLiftable(id, plan, onNode));
  if (winner) return from(winner.source, whenPresent(id, winner.value, plan, node));
  if (onNode !== undefined && !isHeld && !plan.leaving.has(id))
    return from(undefined, SOMEONE_ELSES);

  if (answer.state === 'unknown') {
    const { state, error } = answer.source;
    const why = state === 'ok' ? 'the source cannot tell' : `the source is ${state}: ${error}`;
    const heldAs = plan.entries.has(id)
      ? 'The last value stays'
      : 'Someone else has changed it, and the last value is not known';
    const effect = isHeld ? heldAs : 'If it were on the Node, it would be held';
    return from(answer.source, {
      decision: isHeld ? 'held' : 'unknown',
      detail: `${why}. ${effect}`,
    });
  }
  const [source, ...others] = sourcesToAsk(id, plan);
  const detail = source && whyNot(source, id);
  const evidence = others.map((other) => `${other.name}: ${whyNot(other, id)}`);
  if (plan.leaving.has(id))
    return from(source, {
      decision: 'awaiting removal',
      detail: LEAVING,
      evidence: detail ? [detail, ...evidence] : [],
    });
  return source ? from(source, { decision: 'absent', detail, evidence }) : { decision: undefined };
}

function whenPresent(id: string, value: string, plan: Plan, node: NodeState | undefined): Verdict {
  if (node && node.entries.get(id) !== value) {
    const detail = `the host gives ${value}, and the agent has not written it`;
    return { decision: 'not published yet', detail };
  }
  if (!plan.entries.has(id))
    return { ...SOMEONE_ELSES, detail: 'another writer set the value that the host gives' };
  return { decision: 'published', value };
}

function whenLiftable(id: string, { changes }: Plan, onNode: string | undefined): Verdict {
  if (onNode === undefined)
    return { decision: 'absent', detail: 'the agent lifts it, and never adds it' };
  return changes.some((change) => change.id === id)
    ? { decision: 'awaiting removal', detail: 'the gate is open' }
    : { decision: 'held', detail: 'it stays until the gate opens' };
}

/** The sources that have something to say about an absent entry, the highest in rank first. */
function sourcesToAsk(id: string, { sources, answers }: Plan): Source[] {
  const isLabel = splitId(id).kind === 'label';
  const speaksOf = (source: Source) => {
    if (source.kind === 'file') return isLabel && source.accountOf(id).whyNot !== undefined;
    // A rule that could give any label, and that did match, has said nothing about this one.
    const isVague =
      source.kind === 'object' || (source.facts && Reflect.get(source.facts, 'matched'));
    const prefixes = source.keys.prefixes.filter((prefix) => prefix || !isVague);
    return (
      ['rule', 'pool', 'object'].includes(source.kind) &&
      covers({ named: source.keys.named, prefixes }, id)
    );
  };
  const owner = answers.ownerOf(id);
  const others = sources.filter(speaksOf).toReversed();
  if (!owner) return others;
  // A folder speaks for its domain, but a file that has the key knows more.
  return owner.kind === 'file' && others.length > 0 ? others : [owner, ...others];
}

function whyNot(source: Source, id: string): string {
  if (source.state === 'disabled')
    return ['the source is disabled', source.error].filter(Boolean).join(': ');
  const otherwise =
    source.kind === 'file' ? 'no feature file gives it' : 'the source did not find it on this host';
  return source.accountOf(id).whyNot ?? otherwise;
}
