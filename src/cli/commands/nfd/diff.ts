import { findDependents } from '../../../kube/dependents.js';
import { eachNode, mapNodes } from '../../../kube/fleet-nodes.js';
import { groupBy } from '../../../model/collections.js';
import type { Command } from '../../inputs/command.js';
import {
  dependentsTable,
  openFleet,
  selectionOf,
  warnOfUnlisted,
} from '../../inputs/open-fleet.js';
import { abridged, show } from '../../render/output.js';
import { table } from '../../render/terminal.js';
import { survey, warnOfNodes } from './survey.js';
import { findUnfollowed, warnOfUnfollowed } from './unfollowed.js';

const OUTCOMES = ['matched', 'different', 'notSupplied'] as const;

export const diff: Command = async (options) => {
  const fleet = openFleet(options);
  const surveys = await mapNodes(eachNode(fleet, selectionOf(options)), survey);
  const withAgents = surveys.filter(({ canHaveAgent }) => canHaveAgent);
  const nodes = withAgents.map(({ comparison }) => comparison);
  const gaps = nodes.flatMap(({ name, different, notSupplied }) => [
    ...different.map(({ key, detail }) => ({ node: name, key, kind: 'differs', detail })),
    ...notSupplied.map((key) => ({ node: name, key, kind: 'not supplied', detail: '' })),
  ]);
  const byNode = [...groupBy(gaps, ({ node }) => node)].map(
    ([node, own]) => [node, own.map(({ key }) => key)] as const,
  );
  const dependents = await findDependents(fleet, new Map(byNode), warnOfUnlisted);
  const unfollowed = await findUnfollowed(fleet, withAgents);

  const totals = Object.fromEntries(
    OUTCOMES.map((kind) => [kind, nodes.reduce((sum, node) => sum + node[kind].length, 0)]),
  );
  const notAdopted = nodes.filter(({ matched }) => matched.length > 0).map(({ name }) => name);
  // A paused agent's status says what it supplied before the pause.
  const paused = withAgents
    .filter(({ isPaused }) => isPaused)
    .map(({ comparison }) => comparison.name);
  await show(
    options,
    { totals, nodes, dependents, unfollowed, paused },
    () => [
      table(
        ['NODE', 'MATCHED', 'DIFFERENT', 'NOT SUPPLIED'],
        [
          ...nodes.map((node) => [node.name, ...OUTCOMES.map((kind) => String(node[kind].length))]),
          ['(total)', ...Object.values(totals).map(String)],
        ],
      ),
      gaps.length > 0 &&
        table(
          ['KEY', 'GAP', 'NODES', 'DETAIL'],
          [...groupBy(gaps, ({ key, kind }) => `${key} ${kind}`).values()].map((group) => [
            group[0].key,
            group[0].kind,
            abridged(group.map(({ node }) => node)),
            group[0].detail,
          ]),
        ),
      dependentsTable(dependents),
      notAdopted.length > 0 &&
        `NFD still lists what matches on ${abridged(notAdopted)}, so its prune would remove that too. Run hostcaps nfd adopt first, and again if NFD's master has run since.\n`,
    ],
    { names: byNode.map(([name]) => name) },
  );
  warnOfNodes(surveys);
  warnOfUnfollowed(unfollowed);
  return gaps.length > 0 || unfollowed.length > 0 || paused.length > 0 ? 1 : 0;
};
