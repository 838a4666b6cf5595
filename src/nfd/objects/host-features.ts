// Makes NFD's features from the probes' facts, and says which facts a rule needs.
import { unknownGap } from '../../model/gap.js';
import type { Source } from '../../model/source.js';
import { EVERY_PART } from '../../probes/demand.js';
import { isPartial } from '../../probes/partial-maps.js';
import type { LabelValue } from '../../probes/probe.js';
import {
  FEATURE_TABLE,
  NODE,
  type Definition,
  type Derived,
  type Probed,
} from './feature-table.js';
import {
  gapOfSource,
  type Doubt,
  type Elements,
  type Feature,
  type Gap,
  type Use,
} from './feature.js';

/** What each probe says, by its name. */
export type Probes = ReadonlyMap<string, Pick<Source, 'state' | 'facts'>>;

type Outcome<Value> = { value: Value | undefined; gap?: undefined } | { gap: Gap };

/** The private elements that a use names. No other is read for it, or shown to it. */
export function privateElementsOf(use: Use): string[] {
  const { named, instances } = FEATURE_TABLE.get(use.feature) ?? {};
  return Object.entries<Derived>({ ...named, ...instances?.fields }).flatMap(
    ([name, { isPrivate }]) => (isPrivate && isNamedBy(use, name) ? name : []),
  );
}

function isNamedBy({ elements, matchNames, templates }: Use, name: string): boolean {
  return elements.includes(name) || [matchNames, templates].some((text) => text?.includes(name));
}

/** The names of the probes that a feature is made from. */
export function probesOf(feature: string): string[] {
  const { named = {}, ...wholes } = FEATURE_TABLE.get(feature) ?? {};
  const parts = [...Object.values<Probed>(named), ...Object.values<Probed<unknown>>(wholes)];
  return [...new Set(parts.map(({ probe }) => probe))];
}

/** The paths of the probes and facts that a use needs. */
export function pathsOf(use: Use): string[] {
  const { named = {}, flags, attributes, instances } = FEATURE_TABLE.get(use.feature) ?? {};
  const seesAll = use.matchNames !== undefined || Boolean(instances && use.templates);
  const needed = <Part extends Derived>(parts: Record<string, Part>) =>
    Object.entries(parts).flatMap(([name, part]) =>
      use.elements.includes(name) || (seesAll && (!part.isPrivate || isNamedBy(use, name)))
        ? part
        : [],
    );
  const facts = [flags ?? [], attributes ?? [], instances ?? [], needed(named)]
    .flat()
    .flatMap(({ probe, from }) => from.map((fact) => `${probe}.${fact}`));
  const members = needed(instances?.fields ?? {}).flatMap(({ from }) => from);
  // Only a path to the whole asks for a field without naming it.
  const mayBePrivate = Object.values(instances?.fields ?? {}).some(
    ({ isPrivate }) => isPrivate === 'sometimes',
  );
  if (seesAll && mayBePrivate) members.push(EVERY_PART);
  const fields = (instances?.from ?? []).flatMap((list) =>
    members.map((member) => `${instances?.probe}.${list}.${member}`),
  );
  // A report holds only the options that are named.
  if (attributes?.probe === 'kconfig')
    fields.push(...use.elements.map((name) => `kconfig.options.${name}`));
  const probes = probesOf(use.feature).filter((probe) => probe !== NODE);
  return probes.length > 0 ? [...probes, ...facts, ...fields] : [];
}

/** A feature whose probes are turned off is absent, as it is in NFD. */
export function hostFeature(
  name: string,
  probes: Probes,
  privateElements: readonly string[],
): Feature | undefined {
  const definition = FEATURE_TABLE.get(name);
  if (!definition || probesOf(name).every((probe) => probes.get(probe)?.state === 'disabled'))
    return undefined;
  const shown = <Part extends Derived>(parts: Record<string, Part> = {}) =>
    Object.entries(parts).flatMap(([key, part]): [string, Part][] => {
      if (!part.isPrivate || privateElements.includes(key)) return [[key, part]];
      const ifGiven = (item: object): unknown => Reflect.get(item, part.from[0] ?? '') ?? undefined;
      return part.isPrivate === true ? [] : [[key, { ...part, from: [], value: ifGiven }]];
    });
  try {
    return build(definition, probes, shown);
  } catch {
    // Only a snapshot that was edited by hand has facts that no feature can be made from.
    return { unknown: unknownGap(name) };
  }
}

function build(
  { flags, attributes, instances, named }: Definition,
  probes: Probes,
  shown: <Part extends Derived>(parts?: Record<string, Part>) => [string, Part][],
): Feature | undefined {
  const whole = <Value>(part: Probed<Value | undefined>, make: (value: Value) => Feature) => {
    const outcome = fromProbe(part, probes);
    if (outcome.gap) return { unknown: outcome.gap };
    return outcome.value === undefined ? undefined : make(outcome.value);
  };
  if (flags) return whole(flags, (names) => ({ flags: new Set(names) }));
  if (instances) {
    const fields = shown(instances.fields);
    const place = `${instances.probe}.${instances.from[0]}`;
    const toElements = (item: object) =>
      elementsOf(fields.map(([key, part]) => [key, derive(part, item, place)]));
    return whole(instances, (items) => ({ instances: items.map(toElements) }));
  }
  const fixed = shown(named).map(([key, part]) => [key, fromProbe(part, probes)] as const);
  if (!attributes) return { attributes: elementsOf(fixed) };
  return whole(attributes, (values) => {
    const doubt = { gap: unknownGap(`${attributes.probe}.${attributes.from[0]}`) };
    // A kernel's config has ten thousand, so this makes no object for each.
    const elements = new Map<string, string | Doubt>();
    for (const key of Object.keys(values)) {
      const value = values[key];
      if (value !== undefined) elements.set(key, value === null ? doubt : String(value));
    }
    for (const [key, value] of elementsOf(fixed)) elements.set(key, value);
    if (!isPartial(values)) return { attributes: elements };
    const get = (key: string) =>
      Object.hasOwn(values, key)
        ? (Map.prototype.get.call(elements, key) as string | Doubt | undefined)
        : doubt;
    return { attributes: Object.assign(elements, { get }), more: doubt.gap };
  });
}

/** After a failure, only the facts that the probe still gives are known. */
function fromProbe<Value>(part: Probed<Value>, probes: Probes): Outcome<Value> {
  const { state = 'unavailable', facts } = probes.get(part.probe) ?? {};
  if (state === 'disabled') return { value: undefined };
  const isKnown = (fact: string) => (Reflect.get(facts ?? {}, fact) ?? undefined) !== undefined;
  if (!facts || (state !== 'ok' && !part.from.every(isKnown)))
    return { gap: gapOfSource(part.probe, state) };
  return derive(part, facts, part.probe);
}

function derive<Value>(
  { from, value }: Derived<Value>,
  members: object,
  place: string,
): Outcome<Value> {
  const unknown = from.find((member) => Reflect.get(members, member) === null);
  if (unknown) return { gap: unknownGap(`${place}.${unknown}`) };
  const [first = ''] = from;
  const result = value ? value(members as never) : (Reflect.get(members, first) as Value);
  return result === null ? { gap: unknownGap(`${place}.${first}`) } : { value: result };
}

function elementsOf(outcomes: (readonly [string, Outcome<LabelValue>])[]): Elements {
  const elements = new Map<string, string | Doubt>();
  for (const [name, outcome] of outcomes) {
    if (outcome.gap) elements.set(name, { gap: outcome.gap });
    else if (outcome.value !== undefined) elements.set(name, String(outcome.value));
  }
  return elements;
}
