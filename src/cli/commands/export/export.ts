import { compareText, groupBy, sortedObject } from '../../../model/collections.js';
import { ofKind, splitId, taintsIn } from '../../../model/entries.js';
import { ENTRY_KINDS } from '../../../model/entry-kinds.js';
import { GATE_CONDITION } from '../../../model/keys.js';
import { toTaint } from '../../../model/taints.js';
import type { Command } from '../../inputs/command.js';
import { findHosts } from './hosts.js';
import { pinFinder, type Host } from './pinning.js';
import { TARGETS, type Target } from './targets.js';
import { abridged, show, warn } from '../../render/output.js';

// Where a target takes only so many, what workloads select on comes first.
const BY_NEED = [
  /^(?!([^/]+\.)?hostcaps\.dev\/)/,
  /^(runtime|gpu|npu|local)\.hostcaps/,
  /\/(arch|os|hardware-class|cpu\.|memory\.)/,
  /^pci\.|\/(avx2|avx512f|amx_tile|sve2?)$/,
  /^hostcaps/,
  /./,
];

const TAINTS_STAY =
  "a taint that a node starts with is not the agent's, so the agent never lifts it; leave out any that should come and go, with --keys";

export const exportLabels: Command = async (options, [name = '', ...named]) => {
  const target: Target =
    TARGETS[
      name === 'cluster-autoscaler'
        ? (options.provider ?? 'aws')
        : (name as 'kubelet' | 'karpenter')
    ];
  const hosts = await findHosts(options, named);
  const omitted: { key: string; reason: string }[] = [];
  const common: [string, string][] = [];

  // Only what all hosts share is exported, so any one of them shows what would pin the pool.
  const pinOf = hosts[0] && pinFinder(hosts[0]);
  const isNamed = (key: string) => options.keys?.includes(key) ?? false;
  const need = (id: string) => {
    // Without its taints, an autoscaler grows a pool for pods that can never run there.
    if (splitId(id).kind === 'taint') return -2;
    return isNamed(id) ? -1 : BY_NEED.findIndex((pattern) => pattern.test(id));
  };
  const ids = [...new Set(hosts.flatMap(({ entries }) => [...entries.keys()]))]
    .filter(
      (id) =>
        ['label', 'taint', 'condition'].includes(splitId(id).kind) &&
        splitId(id).key !== GATE_CONDITION,
    )
    .filter((id) => options.keys?.some((prefix) => splitId(id).key.startsWith(prefix)) ?? true)
    .toSorted((a, b) => need(a) - need(b) || compareText(a, b));
  for (const id of ids) {
    const { kind, key } = splitId(id);
    const value = hosts[0]?.entries.get(id) ?? '';
    const pin = kind === 'label' && !isNamed(key) && pinOf?.(key);
    const reason =
      (kind === 'condition' && 'no template takes a condition') ||
      difference(id, hosts) ||
      ENTRY_KINDS[kind].problem(key, value) ||
      (kind === 'label'
        ? target.refusal?.(key)
        : target.taintRefusal?.(toTaint(key), taintsIn(common))) ||
      (pin && `it would pin the pool to one ${pin}; to keep it, give the whole key in --keys`) ||
      (common.length === target.limit &&
        `the target takes ${target.limit} labels; choose with --keys`);
    if (reason) omitted.push({ key: id, reason });
    else common.push([id, value]);
  }

  const [labels, taints] = [sortedObject(ofKind(common, 'label')), taintsIn(common)];
  await show(options, { labels, taints, omitted }, () =>
    target.render(Object.entries(labels), taints),
  );
  for (const { key, reason } of omitted) warn(`left out ${key}: ${reason}`);
  for (const warning of [...(target.warnings ?? []), ...(taints.length > 0 ? [TAINTS_STAY] : [])])
    warn(`warning: ${warning}`);
  return 0;
};

function difference(id: string, hosts: readonly Host[]): string | false {
  const groups = groupBy(hosts, ({ entries }) => entries.get(id) ?? '(missing)');
  const described = [...groups]
    .slice(0, 3)
    .map(([value, group]) => `${value} on ${abridged(group.map(({ name }) => name))}`);
  return groups.size > 1 && `it differs: ${described.join('; ')}`;
}
