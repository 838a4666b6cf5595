// What is wrong with a spec that the CRD would accept: what fails, and what can never match.
import { nearest } from '../../model/nearest.js';
import { offersOf, type Offer } from '../../model/source.js';
import { taintKey } from '../../model/taints.js';
import { clipped } from '../../model/text.js';
import { STEPS } from './allowance.js';
import { Expression, OPERATOR_NAMES } from './expression.js';
import { FEATURE_TABLE } from './feature-table.js';
import { RULE_MATCHED } from './feature.js';
import { fullKey, isReference, objectionTo, parseReference } from './keys.js';
import { Meter } from './meter.js';
import { RuleTemplate } from './rule-template.js';
import {
  membersOf,
  type ExpressionSpec,
  type NodeFeatureSpec,
  type Place,
  type RuleObjectSpec,
  type RuleSpec,
  type TermSpec,
} from './specs.js';

export interface Lint {
  /** An error fails a rule wherever it is reached. A warning costs one key or one match. */
  severity: 'error' | 'warning';
  place: Place;
  cause: string;
}

/** Why the plan would skip an entry that NFD allows. */
export type Objector = (offer: Offer) => readonly [reason: string, cause: string] | undefined;

/** Valid for every kind of entry, so that only the key is judged. */
const ANY_VALUE = '1';
const HEX_DIGITS: Record<string, Record<string, number>> = {
  'pci.device': { class: 4, vendor: 4, device: 4, subsystem_vendor: 4, subsystem_device: 4 },
  'usb.device': { class: 2, vendor: 4, device: 4 },
};

export const error = (place: Place, cause: string): Lint => ({ severity: 'error', place, cause });
const warning = (place: Place, cause: string): Lint => ({ severity: 'warning', place, cause });

export function* lintRules({ rules }: RuleObjectSpec, objector: Objector): Generator<Lint> {
  const meter = new Meter(STEPS.each);
  for (const [index, rule] of rules.entries()) {
    const place = ['spec', 'rules', index];
    const lists = [
      ...(rule.matchAny ?? []).map((each, at) => [[...place, 'matchAny', at], each] as const),
      [place, rule] as const,
    ];
    for (const [within, { matchFeatures }] of lists) {
      for (const [at, term] of (matchFeatures ?? []).entries())
        yield* lintTerm(term, [...within, 'matchFeatures', at], meter);
    }
    yield* lintTemplates(rule, place);
    for (const [within, offer] of outputsOf(rule))
      yield* lintOffer(offer, [...place, ...within], objector);
  }
}

export function* lintNodeFeature(
  { labels, features }: NodeFeatureSpec,
  objector: Objector,
): Generator<Lint> {
  for (const offer of offersOf('label', membersOf(labels)))
    yield* lintOffer(offer, ['spec', 'labels', offer.key], objector);
  for (const type of ['flags', 'attributes', 'instances'] as const) {
    for (const name of Object.keys(features?.[type] ?? {}))
      if (name !== name.toLowerCase())
        yield warning(['spec', 'features', type, name], 'rules match only lower-case names');
  }
}

function outputsOf(rule: RuleSpec): [Place, Offer][] {
  const fields = {
    labels: 'label',
    annotations: 'annotation',
    extendedResources: 'resource',
  } as const;
  return [
    ...Object.entries(fields).flatMap(([field, kind]) =>
      offersOf(kind, membersOf(rule[field as keyof typeof fields])).map((offer): [Place, Offer] => [
        [field, offer.key],
        offer,
      ]),
    ),
    ...(rule.taints ?? []).map(({ key, effect, value }, at): [Place, Offer] => [
      ['taints', at],
      { kind: 'taint', key: taintKey(key, effect), value: value ?? '' },
    ]),
  ];
}

function* lintOffer(written: Offer, place: Place, objector: Objector): Generator<Lint> {
  const value = isReference(written) ? ANY_VALUE : written.value;
  const offer = { ...written, key: fullKey(written.kind, written.key), value };
  const [reason, cause] = objectionTo(offer) ?? objector(offer) ?? [];
  if (reason) yield warning(place, `would be skipped as ${reason}: ${cause}`);
  const miss = isReference(written) && referenceProblem(written.value);
  if (miss) yield warning(place, `would be dropped: ${miss}`);
}

function referenceProblem(value: string): string | undefined {
  const { feature, element = '' } = parseReference(value) ?? {};
  if (!feature) return 'an @ value has the form @domain.feature.element';
  const { flags, instances } = FEATURE_TABLE.get(feature) ?? {};
  if (flags ?? instances) return `an @ value reads attributes, and ${feature} has none`;
  return featureProblem(feature) ?? elementProblem(feature, element);
}

function* lintTemplates(rule: RuleSpec, place: Place): Generator<Lint> {
  for (const field of ['labelsTemplate', 'varsTemplate'] as const) {
    const text = rule[field];
    const mistake = text && new RuleTemplate(field, text).mistake;
    if (mistake) yield error([...place, field], mistake);
    else if (text && !rule.matchAny?.length && !rule.matchFeatures?.length)
      yield warning([...place, field], 'never runs, since the rule has no term to match');
  }
}

function* lintTerm(term: TermSpec, place: Place, meter: Meter): Generator<Lint> {
  const feature = term.feature.toLowerCase();
  const unknown = featureProblem(feature);
  if (unknown) yield warning([...place, 'feature'], unknown);
  if (term.matchName) {
    yield* lintExpression(term.matchName, [...place, 'matchName'], meter);
    if (term.matchName.op === 'DoesNotExist')
      yield warning([...place, 'matchName'], 'can never match, since every name exists');
  }
  for (const [element, spec] of membersOf(term.matchExpressions)) {
    const within = [...place, 'matchExpressions', element];
    const mistakes = [...lintExpression(spec, within, meter)];
    const never = elementProblem(feature, element) ?? valueProblem(feature, element, spec);
    yield* mistakes.length === 0 && never ? [warning(within, never)] : mistakes;
  }
}

function* lintExpression(spec: ExpressionSpec, place: Place, meter: Meter): Generator<Lint> {
  const { mistake, values, op } = new Expression(spec);
  const hint = OPERATOR_NAMES.includes(op) ? '' : suggestion(op, OPERATOR_NAMES);
  if (mistake) yield error(place, `${mistake}${hint}`);
  if (op !== 'InRegexp' || meter.isExhausted) return;
  for (const [at, source] of values.entries()) {
    try {
      const pattern = meter.pattern(source);
      if (typeof pattern !== 'function') yield error([...place, 'value', at], pattern.message);
    } catch {
      return yield error([...place, 'value', at], "the object's patterns need too much work");
    }
  }
}

/** A NodeFeature may give any name, so only one that looks like a slip is remarked on. */
function featureProblem(feature: string): string | undefined {
  const known = [...FEATURE_TABLE.keys(), RULE_MATCHED];
  if (known.includes(feature)) return undefined;
  // The names of NFD's labels have a hyphen there, as in cpu-security.
  const [domain] = feature.split(/[.-]/);
  const hint = suggestion(feature, known);
  return hint || known.some((name) => name.startsWith(`${domain}.`))
    ? `a host has no feature ${clipped(feature)}, so only a NodeFeature could give it${hint}`
    : undefined;
}

function elementProblem(feature: string, element: string): string | undefined {
  if (feature === 'cpu.cpuid' && element !== element.toUpperCase())
    return "the processor's flags are in upper case";
  if (feature === 'kernel.config' && element.startsWith('CONFIG_'))
    return "the kernel's options are named without CONFIG_";
  if (feature === 'kernel.loadedmodule' && element.includes('-'))
    return "a loaded module's name has _ for -";
  const { named, attributes, instances } = FEATURE_TABLE.get(feature) ?? {};
  const known = Object.keys(instances?.fields ?? (attributes ? {} : named) ?? {});
  return known.length > 0 && !known.includes(element)
    ? `${feature} has no element ${clipped(element)}${suggestion(element, known)}`
    : undefined;
}

function valueProblem(feature: string, element: string, spec: ExpressionSpec): string | undefined {
  const { isAboutPresence, op, values } = new Expression(spec);
  if (FEATURE_TABLE.get(feature)?.flags && !isAboutPresence)
    return 'can never match: a flag has no value, so use Exists or DoesNotExist';
  if (feature === 'kernel.config' && (op === 'IsTrue' || op === 'IsFalse'))
    return 'can never match: an option that is set has a value such as y or m';
  const digits = FEATURE_TABLE.has(feature) && op === 'In' && HEX_DIGITS[feature]?.[element];
  const bad = digits && values.find((value) => value.length !== digits || /[^\da-f]/.test(value));
  return typeof bad === 'string'
    ? `"${clipped(bad)}" can never match: the id is ${digits} lower-case hex digits, with no 0x`
    : undefined;
}

export function suggestion(typed: string, known: readonly string[]): string {
  const name = nearest(typed, known, Math.min(3, Math.ceil(typed.length / 4)));
  return name ? `; did you mean ${name}?` : '';
}
