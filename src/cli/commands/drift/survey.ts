// Sorts a fleet's hosts into pools, and says what became of each.
import { isAgentless } from '../../../kube/agentless.js';
import type { FleetHost } from '../../../kube/fleet-hosts.js';
import { compareText } from '../../../model/collections.js';
import { Pool, type Drift } from '../../../report/drift.js';
import { factsOfReport, failedSources } from '../../../report/format.js';
import { coveredSources, factList } from '../../render/differences.js';
import { failureOf, isPausedHost, whyNoReport, type UnknownNode } from '../../render/unknown.js';
import { poolOf, USUAL_LABELS } from './pool-labels.js';

export interface SurveyedPool {
  name: string;
  labels: Record<string, string>;
  /** Those that have a report. */
  nodes: string[];
  differences: Drift[];
  /** The facts that none of its Nodes tells. */
  unknownFacts: string[];
}

export interface Survey {
  /** The labels that made the pools. With none, all Nodes are one pool. */
  by: string[];
  pools: SurveyedPool[];
  /** They have no report, lack a fact that their peers tell, or have a source that has failed. */
  unknown: UnknownNode[];
  /** The Nodes that may differ from their pool, because they are unknown or paused. */
  inDoubt: string[];
  /** No other Node of their pool has a report. */
  alone: string[];
  withoutLabel: string[];
}

/** With no `by`, the usual labels make the pools. */
export async function survey(hosts: AsyncIterable<FleetHost>, by?: string[]): Promise<Survey> {
  const found = new Map<string, { labels: Record<string, string>; pool: Pool }>();
  const unlabelled = new Pool();
  const unknown: UnknownNode[] = [];
  const failures = new Map<string, string[]>();
  const unseen: { name: string; hasLabel: boolean }[] = [];
  for await (const host of hosts) {
    const labels = poolOf(host.raw.metadata?.labels ?? {}, by ? [by] : USUAL_LABELS);
    const id = JSON.stringify(labels);
    if (labels && !found.has(id)) found.set(id, { labels, pool: new Pool() });
    const { name } = host;
    if (host.report) (found.get(id)?.pool ?? unlabelled).add(name, factsOfReport(host.report));
    else unknown.push({ name, reason: whyNoReport(host) });
    const failed = host.report ? failedSources(host.report) : [];
    if (failed.length > 0) failures.set(name, failed);
    if (host.report ? isPausedHost(host) : !isAgentless(host.view.entries))
      unseen.push({ name, hasLabel: Boolean(labels) });
  }
  if (by && found.size === 0) throw new Error(`no Node has the label ${by.join(' and ')}`);

  const all = found.size > 0 ? [...found.values()] : [{ labels: {}, pool: unlabelled }];
  const compared = all.filter(({ pool }) => pool.members.length > 1);
  const partlyKnown = compared.flatMap(({ pool }) => gapsIn(pool, failures));
  const alone = all.flatMap(({ pool }) => (pool.members.length === 1 ? pool.members : []));
  // A Node that is alone, or outside every pool, would not have been compared anyway.
  const inDoubt = [
    ...unseen.filter(
      ({ name, hasLabel }) => (hasLabel || found.size === 0) && !alone.includes(name),
    ),
    ...partlyKnown,
  ];
  return {
    by: [...new Set(all.flatMap(({ labels }) => Object.keys(labels)))],
    pools: compared
      .map(({ labels, pool }) => ({
        name: nameOf(labels),
        labels,
        nodes: pool.members,
        differences: pool.drifts(),
        unknownFacts: pool.unknownOfAll(),
      }))
      .toSorted((a, b) => compareText(a.name, b.name)),
    unknown: [...unknown, ...partlyKnown],
    inDoubt: [...new Set(inDoubt.map(({ name }) => name))].toSorted(compareText),
    alone,
    withoutLabel: found.size > 0 ? unlabelled.members : [],
  };
}

/** A fact that no member tells is a gap only where its source has failed: most hosts hide some fact. */
function gapsIn(pool: Pool, failures: ReadonlyMap<string, string[]>): UnknownNode[] {
  const unknownOfAll = pool.unknownOfAll();
  return [
    ...pool
      .unknownOfSome()
      .map(([name, facts]) => ({ name, reason: `its report lacks ${factList(facts)}` })),
    ...pool.members.flatMap((name) => {
      const failed = coveredSources(unknownOfAll, failures.get(name) ?? []);
      return failed.length > 0 ? failureOf(name, failed) : [];
    }),
  ];
}

/** A label such as a role has no value. */
function nameOf(labels: Record<string, string>): string {
  return (
    Object.entries(labels)
      .map(([key, value]) => value || key)
      .join('/') || 'all'
  );
}

/** Only what it says of these Nodes, each of which was still compared with its whole pool. */
export function narrowed(whole: Survey, names: readonly string[]): Survey {
  const wanted = new Set(names);
  const only = (nodes: string[]) => nodes.filter((name) => wanted.has(name));
  const pools = whole.pools.map((pool) => ({
    ...pool,
    nodes: only(pool.nodes),
    differences: pool.differences
      .map((each) => {
        const nodes = only(each.nodes);
        return { ...each, nodes, peers: each.peers + each.nodes.length - nodes.length };
      })
      .filter(({ nodes }) => nodes.length > 0),
  }));
  const part = {
    by: whole.by,
    pools: pools.filter(({ nodes }) => nodes.length > 0),
    unknown: whole.unknown.filter(({ name }) => wanted.has(name)),
    inDoubt: only(whole.inDoubt),
    alone: only(whole.alone),
    withoutLabel: only(whole.withoutLabel),
  };
  const seen = new Set([
    ...part.pools.flatMap(({ nodes }) => nodes),
    ...part.unknown.map(({ name }) => name),
    ...part.alone,
    ...part.withoutLabel,
  ]);
  const missing = names.find((name) => !seen.has(name));
  if (missing) throw new Error(`there is no Node ${missing}`);
  return part;
}
