import {
  categoryOf,
  describeOther,
  describeValue,
  differences,
  traitsOf,
  unknownIn,
  type Difference,
} from '../../report/differences.js';
import { ASPECTS } from '../../report/aspects.js';
import { factsOfReport, failedSources } from '../../report/format.js';
import { groupBy } from '../../model/collections.js';
import type { Command, CommandOptions } from '../inputs/command.js';
import { readHosts } from '../inputs/named-hosts.js';
import { nodeNameOf } from '../inputs/options.js';
import { blindSpots, coveredSources, factList, linesOf } from '../render/differences.js';
import { show } from '../render/output.js';
import { footer, table } from '../render/terminal.js';
import { failureOf, isPausedHost, notes, unknownLines } from '../render/unknown.js';

export const diff: Command = async (options: CommandOptions & { failOn?: string }, args) => {
  const nodes = args.map(nodeNameOf);
  const [first = '', second = ''] = nodes;
  const { hosts, unknown } = await readHosts(options, nodes);
  const [a, b] = nodes.map((name) => {
    const report = hosts.get(name)?.report;
    return report && traitsOf(factsOfReport(report));
  });
  if (!a || !b) {
    await show(options, { nodes, differences: null, unknown }, () => notes(unknownLines(unknown)));
    return 1;
  }

  for (const [name, facts] of [
    [first, unknownIn(a, b)],
    [second, unknownIn(b, a)],
  ] as const)
    if (facts.length > 0) unknown.push({ name, reason: `its report lacks ${factList(facts)}` });
  const unknownFacts = ASPECTS.map(({ fact }) => fact).filter(
    (fact) => !a.has(fact) && !b.has(fact),
  );
  for (const { name, report } of hosts.values()) {
    const failed = coveredSources(unknownFacts, report ? failedSources(report) : []);
    if (failed.length > 0) unknown.push(failureOf(name, failed));
  }
  const found = differences(b, a);
  const describe = (each: Difference) =>
    `${first} has ${describeValue(each, each.to)}; ${second} has ${describeOther(each, each.from)}`;
  const data = found.map((each) => ({
    fact: each.fact,
    item: each.item,
    kind: categoryOf(each.fact),
    values: [each.to, each.from],
    text: describe(each),
  }));
  const isBlind = ![...a.keys()].some((fact) => b.has(fact));
  const unseen = blindSpots(unknownFacts);
  const isPartial = unknown.length + unknownFacts.length > 0;
  const verdict = isBlind
    ? 'cannot be compared: no fact is known of both'
    : `are alike${isPartial ? ' in what is known of both' : ''}`;
  await show(options, { nodes, differences: isBlind ? null : data, unknown, unknownFacts }, () => [
    found.length > 0 &&
      table(
        ['KIND', 'DIFFERENCE'],
        [...groupBy(found, ({ fact }) => categoryOf(fact))].flatMap(([kind, group]) =>
          linesOf(group, describe).map((line) => [kind, line]),
        ),
      ),
    notes([...unknownLines(unknown), ...(unseen ? [`Unknown on both: ${unseen}`] : [])]),
    found.length === 0 && footer(`${first} and ${second} ${verdict}.`),
  ]);
  const isInDoubt = unknown.length > 0 || [...hosts.values()].some(isPausedHost);
  return found.length > 0 || isBlind || (isInDoubt && options.failOn === 'unknown') ? 1 : 0;
};
