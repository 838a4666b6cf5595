import type { NodeView } from '../../../kube/node-view.js';
import { splitId } from '../../../model/entries.js';
import { EMPTY_NODE } from '../../../model/node.js';
import { idOfSkipped } from '../../../model/skipped.js';
import { CONFIG_SOURCE } from '../../../model/source.js';
import { evaluate, type Plan } from '../../../plan/evaluate.js';
import { parseStatus } from '../../../plan/status.js';
import { fullKey } from '../../../probes/labels.js';
import { PROBES } from '../../../probes/list.js';
import type { CommandOptions } from '../../inputs/command.js';
import { planWithoutNode } from '../../inputs/one-shot.js';
import { loadSettings, type Settings } from '../../inputs/settings.js';
import type { Explained } from './explanation.js';
import { idInPlan, verdictOf } from './from-plan.js';

/** Probes this host. Where the environment names its Node, the plan is made for that Node. */
export async function explainOnHost(key: string, options: CommandOptions): Promise<Explained> {
  const [settings, snapshot] = [await loadSettings(options), options.from?.[0]];
  const [plan, node] =
    options.nodeName && snapshot === undefined && !settings.fromFiles
      ? await planForNode(options, settings)
      : [await planWithoutNode(settings, snapshot, { withEvidence: true })];

  const id = idInPlan(key, plan, node ?? EMPTY_NODE);
  const verdict = verdictOf(id, plan, node);
  if (verdict.source === CONFIG_SOURCE) verdict.evidence?.unshift(settings.configFile.path);
  if (plan.isPaused) verdict.evidence?.push('the Node is paused');
  const known = [
    ...[...plan.entries.keys(), ...(node?.entries.keys() ?? [])].map((each) => splitId(each).key),
    ...PROBES.flatMap(({ labels }) => labels.map((label) => fullKey(label.key))),
  ];
  const on = node ? `Node ${node.name}` : 'this host';
  return [{ on, ...verdict, managers: node?.managers.get(id) }, known];
}

/** As the agent plans, with the refusals that it has recorded and with its grace still running. */
async function planForNode(options: CommandOptions, settings: Settings): Promise<[Plan, NodeView]> {
  const { readHostAndNode } = await import('../../inputs/connect.js');
  const { mirror, facts } = await readHostAndNode(options, settings, { withEvidence: true });
  const node = mirror.requireNode();
  const refused = parseStatus(node.status).skipped.filter(({ reason }) => reason === 'refused');
  const isRefused = ({ id }: { id: string }) => refused.some((entry) => idOfSkipped(entry) === id);
  const graceOf = (id: string) => (isRefused({ id }) ? 'over' : 'begun');
  return [evaluate(facts, settings.config, node, { isRefused, graceOf }), node];
}
