// Why a Node does not have one of our keys, from its status annotation and its HostReport.
import { accountOfLabel } from '../../../probes/account.js';
import { findLabel, labelsOf } from '../../../probes/labels.js';
import { soundFacts } from '../../../probes/reading.js';
import { probeOf, verdictOf } from '../explain/on-node.js';
import { describeGpus } from './gpus.js';
import type { InspectedNode } from './inspected-node.js';

/** Undefined if the agent has nothing on record about it. */
export function whyMissing(id: string, node: InspectedNode): string | undefined {
  if (node.whySilent) return node.whySilent;
  const { decision, source = '', detail } = verdictOf(id, node.owned);
  if (decision === undefined) return undefined;
  const state = node.owned.status.states.get(source);
  if (decision === 'unknown') {
    const trouble = { failed: 'has failed', unavailable: 'is unavailable' }[state as string];
    return `unknown: the source ${source} ${trouble ?? 'has not reported'}`;
  }
  if (decision !== 'absent') return `${decision}: ${detail}`;
  if (state !== 'ok') return `the source ${source} is ${state}`;
  return (
    (source === 'gpu' ? describeGpus(node) : undefined) ??
    fromReport(id, node) ??
    `the source ${source} did not give it`
  );
}

function fromReport(key: string, node: InspectedNode): string | undefined {
  const probe = probeOf(key);
  const reading = probe && node.reportedFacts()?.get(probe.name);
  const facts = soundFacts(reading);
  if (!probe || !facts) return undefined;
  const cannotTell = 'unknown: its report cannot tell';
  try {
    const { offers, unknown } = labelsOf(probe, facts);
    if (unknown.named.has(key)) return cannotTell;
    const value = offers.find((offer) => offer.key === key)?.value;
    if (value !== undefined) return `its report gives ${value}, but the label is not on the Node`;
    const { whyNot, evidence } = accountOfLabel(probe, reading, key);
    const [label = {}] = findLabel(probe, key) ?? [];
    return whyNot ?? ('members' in label ? 'the host does not have it' : evidence[0]);
  } catch {
    // The report lacks a fact that the probe's labels are made from.
    return cannotTell;
  }
}
