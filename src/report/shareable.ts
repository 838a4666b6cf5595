// Which of a host's facts may leave it. Probes read a private fact only if a rule names it.
import { Demand } from '../probes/demand.js';
import { kconfig, type KconfigFacts } from '../probes/kconfig.js';
import { asPartial } from '../probes/partial-maps.js';
import { FACTS_OF_PODS } from '../probes/report-demand.js';
import type { HostFacts, Reading } from '../probes/reading.js';
import { PROBES } from '../probes/list.js';

/** `reads` has the paths that the config reads. */
export function shareable(facts: HostFacts, reads: Iterable<string>): HostFacts {
  const paths = [...reads];
  return new Map(
    PROBES.flatMap(({ name }): [string, Reading][] => {
      const reading = facts.get(name);
      if (!reading) return [];
      const { state, error } = reading;
      const kept = reading.facts && keptOf(name, reading.facts, Demand.of(name, paths));
      return [[name, { state, error, facts: kept }]];
    }),
  );
}

function keptOf(source: string, facts: object, demand: Demand): object {
  if (source === kconfig.name) {
    const { options } = facts as KconfigFacts;
    const named = demand.namedUnder('options').toSorted();
    const valueOf = (name: string) => (Object.hasOwn(options, name) ? options[name] : undefined);
    return { options: asPartial(Object.fromEntries(named.map((name) => [name, valueOf(name)]))) };
  }
  const unread = (FACTS_OF_PODS[source] ?? []).filter((fact) => !demand.reads(fact));
  if (unread.length === 0) return facts;
  return { ...facts, ...Object.fromEntries(unread.map((fact) => [fact, null])) };
}
