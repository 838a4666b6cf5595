// Why a Node does not have one of our keys, from its status annotation and its HostReport.
import { isAgentless } from '../../../kube/agentless.js';
import { groupBy } from '../../../model/collections.js';
import { isPaused } from '../../../model/entries.js';
import { statusProblem } from '../../../plan/status.js';
import { accountOfLabel } from '../../../probes/account.js';
import type { GpuFacts } from '../../../probes/gpu/gpu.js';
import { findLabel, labelsOf } from '../../../probes/labels.js';
import { PROBES } from '../../../probes/list.js';
import type { Probe } from '../../../probes/probe.js';
import { soundFacts } from '../../../probes/reading.js';
import { counted } from '../../render/terminal.js';
import { verdictOf } from '../explain/on-node.js';
import type { InspectedNode } from './inspected-node.js';

export const NO_GPU = 'it has no GPU';

const NO_STATUS = {
  missing: 'unknown: no agent has reported on this Node',
  damaged: 'unknown: its status annotation is damaged',
  newer: 'unknown: a newer hostcaps wrote its status annotation',
};

export function probeOf(key: string): Probe | undefined {
  return PROBES.find((probe) => findLabel(probe, key));
}

/** Why the Node's status says nothing of today, if it does not. */
export function whySilent({ view: { status, entries } }: InspectedNode): string | undefined {
  if (status === undefined && isAgentless(entries)) return 'no agent can run on this Node';
  const unreadable = statusProblem(status);
  if (unreadable) return NO_STATUS[unreadable];
  return isPaused(entries) ? 'unknown: its agent is paused' : undefined;
}

/** Undefined if the agent has nothing on record about it. */
export function whyMissing(id: string, node: InspectedNode): string | undefined {
  const silent = whySilent(node);
  if (silent) return silent;
  const { decision, source = '', detail } = verdictOf(id, node.owned);
  if (decision === undefined) return undefined;
  const state = node.owned.status.states.get(source);
  if (decision === 'unknown') {
    const trouble = { failed: 'has failed', unavailable: 'is unavailable' }[state as string];
    return `unknown: the source ${source} ${trouble ?? 'has not reported'}`;
  }
  if (decision !== 'absent') return `${decision}: ${detail}`;
  if (state !== 'ok') return `the source ${source} is ${state}`;
  return fromReport(id, node) ?? `the source ${source} did not give it`;
}

/** Such as "it has 4 GPUs (nvidia a100)". Undefined without a report that can tell. */
export function describeGpus({ facts }: InspectedNode): string | undefined {
  const { devices }: Partial<GpuFacts> = soundFacts(facts?.get('gpu')) ?? {};
  if (!devices) return undefined;
  if (devices.length === 0) return NO_GPU;
  const alike = groupBy(devices, ({ vendor, model }) => [vendor, model].filter(Boolean).join(' '));
  const counts = [...alike].map(
    ([name, all]) => `${counted(all.length, all[0].kind === 'npu' ? 'NPU' : 'GPU')} (${name})`,
  );
  return `it has ${counts.toSorted().join(' and ')}`;
}

function fromReport(key: string, node: InspectedNode): string | undefined {
  const probe = probeOf(key);
  const reading = probe && node.facts?.get(probe.name);
  const facts = soundFacts(reading);
  if (!probe || !facts) return undefined;
  const cannotTell = 'unknown: its report cannot tell';
  try {
    const { offers, unknown } = labelsOf(probe, facts);
    if (unknown.named.has(key)) return cannotTell;
    const value = offers.find((offer) => offer.key === key)?.value;
    if (value !== undefined) return `its report gives ${value}, but the label is not on the Node`;
    const { whyNot, evidence } = accountOfLabel(probe, reading, key);
    return whyNot ?? (probe.name === 'gpu' ? describeGpus(node) : evidence[0]);
  } catch {
    // The report lacks a fact that the probe's labels are made from.
    return cannotTell;
  }
}
