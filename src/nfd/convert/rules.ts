// The rules of NFD's worker as rules of ours.
import { messageOf } from '../../model/errors.js';
import { restriction } from '../../model/restricted.js';
import { offersOf, type Offer } from '../../model/source.js';
import { toLabelValue } from '../../model/syntax.js';
import { RULE_MATCHED } from '../objects/feature.js';
import { isReference, objectionTo, parseReference, withDomains } from '../objects/keys.js';
import { and, FALSE, not, or, quoted, TRUE, type Cel } from './cel.js';
import { textOf, type Element } from './element.js';
import { FEATURES, label, type Feature } from './features.js';
import { fieldsOf, isMap, itemsOf, pairsOf, scalarOf } from './fields.js';
import type { Remarks } from './remarks.js';
import { conditionOfTerms, elementOf } from './terms.js';

const TEMPLATES = ['labelsTemplate', 'varsTemplate'] as const;
const ONLY_IN_OBJECTS = ['annotations', 'extendedResources', 'taints'] as const;
const FIELDS = ['name', 'matchFeatures', 'matchAny', 'labels', 'vars'] as const;
const AS_OBJECT = 'Put the rule in a NodeFeatureRule, and turn on nfd.objects';
/** NFD drops a value that labelsFrom would clean. */
const LABEL_VALUE = '^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$';

export interface ConvertedRule {
  name: string;
  when?: Cel;
  labels?: Record<string, string>;
  labelsFrom?: Cel;
}

/** What a rule adds to rule.matched. A rule that was left out has no `matched`. */
interface Backreference {
  rule: string;
  matched?: Cel;
  /** Undefined where a template decides. */
  values?: Map<string, string>;
}

/** The worker runs two rules of its own first. */
const BUILT_IN: Backreference[] = ['rdma.capable', 'rdma.available'].map((key) => ({
  rule: key,
  matched: label(key).present,
  values: new Map([[key, 'true']]),
}));

export function convertRules(
  written: readonly { place: string; rule: unknown }[],
  remarks: Remarks,
): ConvertedRule[] {
  const converted = new Map<string, ConvertedRule>();
  const earlier = [...BUILT_IN];
  for (const { place, rule } of written) {
    const backreference: Backreference = { rule: (isMap(rule) && String(rule.name)) || '' };
    const where = `${place} (${backreference.rule})`;
    try {
      const unknown: string[] = [];
      const names = [...FIELDS, ...TEMPLATES, ...ONLY_IN_OBJECTS];
      const fields = fieldsOf(rule, 'a rule', names, (name) => unknown.push(name));
      const template = TEMPLATES.find((name) => fields[name]);
      if (template) throw new Error(`our rules have no ${template}. ${AS_OBJECT}`);
      const [labels, vars] = [textMap(fields.labels, 'labels'), textMap(fields.vars, 'vars')];
      backreference.values = new Map([...labels, ...vars]);
      if (unknown.length > 0) throw new Error(`it has the unknown field ${unknown.join(', ')}`);
      for (const field of ONLY_IN_OBJECTS.filter((name) => fields[name]))
        remarks.lose(where, `its ${field} are left out, as NFD's worker gives only labels`);

      const featureNamed = (name: string) =>
        name === RULE_MATCHED ? ruleMatched(earlier) : hostFeature(name);
      const branches = itemsOf(fields.matchAny, 'matchAny').map((branch) =>
        conditionOfTerms(
          fieldsOf(branch, 'matchAny', ['matchFeatures']).matchFeatures,
          featureNamed,
        ),
      );
      const when = and(
        branches.length > 0 ? or(...branches) : TRUE,
        conditionOfTerms(fields.matchFeatures, featureNamed),
      );
      if (when === FALSE) remarks.note(where, 'it matches on no host');
      const name = freeName(scalarOf(fields.name, 'name'), converted);
      const outputs = outputsOf(labels, where, remarks);
      converted.set(name, { name, ...(when !== TRUE && { when }), ...outputs });
      backreference.matched = `rules[${quoted(name)}]`;
    } catch (error) {
      remarks.lose(where, `the rule is left out: ${messageOf(error)}`);
    }
    earlier.push(backreference);
  }
  return [...converted.values()];
}

function textMap(written: unknown, what: string): [string, string][] {
  return pairsOf(written, what).map(([key, value]) => [key, scalarOf(value, `${what}.${key}`)]);
}

function freeName(written: string, taken: ReadonlyMap<string, unknown>): string {
  const base = toLabelValue(written.replaceAll(/[^\w.-]+/g, '-').slice(0, 56)) || 'rule';
  let name = base;
  for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
  return name;
}

function hostFeature(name: string): Feature {
  const feature = FEATURES.get(name);
  if (!feature) throw new Error(`our rules cannot read the feature "${name}". ${AS_OBJECT}`);
  return feature;
}

function ruleMatched(earlier: readonly Backreference[]): Feature {
  const element = (name: string): Element => {
    const writers = earlier.filter(({ values }) => values?.has(name) ?? true);
    const conditions = writers.map(({ rule, matched }) => {
      if (!matched) throw new Error(`it depends on the rule "${rule}", which is left out`);
      return matched;
    });
    // The last rule that matched gives the value.
    const choices = writers.map(({ values }, index): [Cel, string] => [
      and(...conditions.slice(index).map((each, later) => (later ? not(each) : each))),
      values?.get(name) ?? '',
    ]);
    return { type: 'choice', present: or(...conditions), choices };
  };
  const names = () => [...new Set(earlier.flatMap(({ values }) => [...(values?.keys() ?? [''])]))];
  return { open: element, names };
}

function outputsOf(written: [string, string][], where: string, remarks: Remarks) {
  const labels = new Map<string, string>();
  const computed: Cel[] = [];
  const winners = new Map(withDomains(offersOf('label', written)).map((each) => [each.key, each]));
  for (const offer of winners.values()) {
    const objection = objectionTo(isReference(offer) ? { ...offer, value: '' } : offer);
    const restricted = restriction(offer.key, []);
    if (!objection && restricted) remarks.lose(where, `${offer.key} is skipped: ${restricted}`);
    if (objection)
      remarks.note(where, `${offer.key} is left out, as NFD drops it too: ${objection[1]}`);
    else if (isReference(offer)) computed.push(computedLabel(offer));
    else labels.set(offer.key, offer.value);
  }
  return {
    ...(labels.size > 0 && { labels: Object.fromEntries(labels) }),
    ...(computed.length > 0 && { labelsFrom: `{${computed.join(', ')}}` }),
  };
}

function computedLabel({ key, value }: Offer): Cel {
  const reference = parseReference(value);
  const feature = reference && hostFeature(reference.feature);
  const element = feature && !feature.anyInstance && elementOf(feature, reference.element);
  if (!element || element.type === 'flag') throw new Error(`${value} names no attribute`);
  const text = textOf(element);
  const isValid = element.type === 'text' ? `${text}.matches(${quoted(LABEL_VALUE)})` : TRUE;
  const condition = and(element.present, isValid);
  return condition === TRUE
    ? `${quoted(key)}: ${text}`
    : `?${quoted(key)}: ${condition} ? optional.of(${text}) : optional.none()`;
}
