// What drift, diff and history leave out of their text, which `-o wide` shows.
import { groupBy } from '../../model/collections.js';
import { ASPECTS } from '../../report/aspects.js';
import { isMajor, sourceOf, type Difference } from '../../report/differences.js';
import { isWide } from './terminal.js';

const MAX_ITEMS_OF_A_FACT = 4;
const GPU_CLASS = /^(03|12)/;

/** A line for each of the differences between two hosts, or two times. */
export function linesOf<Each extends Difference>(
  differences: readonly Each[],
  describe: (difference: Each) => string,
): string[] {
  if (isWide()) return differences.map(describe);
  const told = differences.filter(({ fact }) => fact === 'os.version' || fact === 'gpu.count');
  const telling = differences.filter((each) => !told.some((other) => repeats(each, other)));
  return [...groupBy(telling, ({ fact }) => fact)].flatMap(([fact, group]) => {
    const more = group.length - MAX_ITEMS_OF_A_FACT;
    if (more < 2) return group.map(describe);
    const shown = group.slice(0, MAX_ITEMS_OF_A_FACT).map(describe);
    return [...shown, `and ${more} more in ${fact}, which -o wide shows`];
  });
}

/** A lost GPU is a lost PCI device too, and an OS's name has its version. */
function repeats(echo: Difference, told: Difference): boolean {
  const stepOf = ({ from, to }: Difference) => Number(to) - Number(from);
  if (told.fact === 'os.version') return echo.fact === 'os.name';
  return (
    echo.fact === 'pci.devices' && GPU_CLASS.test(echo.item ?? '') && stepOf(echo) === stepOf(told)
  );
}

/** Names a source in place of its facts, where all of those are in the list. */
export function factList(facts: readonly string[]): string {
  return [...groupBy(facts, sourceOf)]
    .flatMap(([source, group]) =>
      group.length > 1 && coversSource(facts, source) ? source : group,
    )
    .join(', ');
}

/** Of what none of the hosts tells. Most kinds of host hide a setting, such as a virtual link's speed. */
export function blindSpots(facts: readonly string[]): string {
  return factList(
    facts.filter((fact) => isWide() || isMajor({ fact }) || coversSource(facts, sourceOf(fact))),
  );
}

/** Those of the sources that give compared facts, where all of those facts are in the list. */
export function coveredSources(facts: readonly string[], sources: readonly string[]): string[] {
  return sources.filter(
    (source) => facts.some((fact) => sourceOf(fact) === source) && coversSource(facts, source),
  );
}

function coversSource(facts: readonly string[], source: string): boolean {
  return ASPECTS.every(
    ({ fact, category }) =>
      sourceOf(fact) !== source || category === 'activity' || facts.includes(fact),
  );
}
