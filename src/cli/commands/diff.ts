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
import { factsOfReport } from '../../report/format.js';
import { groupBy } from '../../model/collections.js';
import type { Command } from '../inputs/command.js';
import { readReports } from '../inputs/named-reports.js';
import { nodeNameOf } from '../inputs/options.js';
import { blindSpots, factList, linesOf } from '../render/differences.js';
import { show } from '../render/output.js';
import { footer, table } from '../render/terminal.js';
import { notes, unknownLines } from '../render/unknown.js';

export const diff: Command = async (options, args) => {
  const nodes = args.map(nodeNameOf);
  const [first = '', second = ''] = nodes;
  const { reports, unknown } = await readReports(options, nodes);
  const [a, b] = nodes.map((name) => {
    const report = reports.get(name);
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
  return found.length > 0 || isBlind ? 1 : 0;
};
