import { isAgentless } from '../../../kube/agentless.js';
import { eachHost } from '../../../kube/fleet-hosts.js';
import type { Command, CommandOptions } from '../../inputs/command.js';
import { noteAgentless, openFleet, selectionOf } from '../../inputs/open-fleet.js';
import type { FAIL_ON } from '../../inputs/options.js';
import { show, warn } from '../../render/output.js';
import { impactOn } from './impact.js';
import { outcomeOn, type Outcome } from './outcome.js';
import { Site, Sites } from './placement.js';
import { readProposal } from './proposal.js';
import { scenarioOf } from './scenario.js';
import { Tally } from './tally.js';
import { describePlan, type Result } from './text.js';

const UNTOUCHED: Outcome = { changes: [], skipped: [], doubts: [], deferred: [] };

interface PlanOptions extends CommandOptions {
  filename: string[];
  release?: string;
  failOn: (typeof FAIL_ON)[number];
}

export const plan: Command = async (given) => {
  const options = given as PlanOptions;
  const selection = selectionOf(options);
  const proposal = await readProposal(options.filename);
  const fleet = openFleet(options);
  const scenario = await scenarioOf(fleet, proposal, options);

  const [tally, sites] = [new Tally(), new Sites()];
  const agentless: string[] = [];
  for await (const host of eachHost(fleet, selection)) {
    const { name, entries } = host.view;
    const outcome = !host.report && isAgentless(entries) ? undefined : outcomeOn(host, scenario);
    if (outcome) tally.add(name, outcome);
    else agentless.push(name);
    sites.add(new Site(host.raw, outcome ?? UNTOUCHED));
  }
  const { workloads, evictions, unlisted } = await impactOn(fleet, sites);

  const gaps = [...scenario.gaps, ...unlisted];
  const result: Result = { ...tally.result(), workloads, evictions, gaps, notes: scenario.notes };
  noteAgentless(agentless);
  if (options.output === 'name' && result.summary.unknown > 0)
    warn(`note: there may be more, as ${result.summary.unknown} of the Nodes are not fully known`);
  await show(options, result, () => describePlan(result), { names: tally.changed });

  const loss = evictions.length > 0 || workloads.some(({ loses }) => loses.length > 0);
  const risk = loss || unlisted.length > 0 || workloads.some(({ mayLose }) => mayLose.length > 0);
  const unknown = risk || gaps.length + result.unknown.length > 0;
  return { loss, risk, unknown }[options.failOn] ? 1 : 0;
};
