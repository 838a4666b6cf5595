// Node selectors and the terms of node affinity, as the scheduler matches them.
import type { V1NodeSelectorRequirement, V1NodeSelectorTerm } from '@kubernetes/client-node';
import type { Labels } from '../model/entries.js';
import { keyProblem, valueProblem } from '../model/syntax.js';

export interface Requirement {
  /** In kubectl's notation, such as `zone in (a,b)`. */
  text: string;
  /** The label that it reads, if it reads one. */
  key?: string;
  isMetBy(node: { name: string; labels: Labels }): boolean;
}

const NAME_FIELD = 'metadata.name';

export function ofSelector(selector: Record<string, string> = {}): Requirement[] {
  return Object.entries(selector).map(([key, value]) => ({
    text: `${key}=${value}`,
    key,
    isMetBy: ({ labels }) => labels.get(key) === value,
  }));
}

/** All must hold. A term that is empty, or that the scheduler cannot parse, matches no Node. */
export function ofTerm({ matchExpressions = [], matchFields = [] }: V1NodeSelectorTerm) {
  const all = [...matchExpressions.map(ofExpression), ...matchFields.map(ofField)];
  return all.length > 0 ? all : [never('an empty term')];
}

export function ofName(wanted: string): Requirement {
  return { text: `the name ${wanted}`, isMetBy: ({ name }) => name === wanted };
}

function ofExpression(expression: V1NodeSelectorRequirement): Requirement {
  const { key, operator, values = [] } = expression;
  const on = (text: string, holds: (value: string | undefined) => boolean): Requirement => ({
    text,
    key,
    isMetBy: ({ labels }) => holds(labels.get(key)),
  });
  const isListed = (value: string | undefined) => value !== undefined && values.includes(value);
  const [first, second] = values;
  const bound = second === undefined ? toInteger(first) : undefined;
  const against = (one: string, many: string) =>
    second === undefined ? `${key}${one}${first}` : `${key} ${many} (${values.join(',')})`;

  if (keyProblem(key) || values.some((value) => valueProblem(value))) return invalid(expression);
  if (first === undefined) {
    if (operator === 'Exists') return on(key, (value) => value !== undefined);
    if (operator === 'DoesNotExist') return on(`!${key}`, (value) => value === undefined);
    return invalid(expression);
  }
  if (operator === 'In') return on(against('=', 'in'), isListed);
  if (operator === 'NotIn') return on(against('!=', 'notin'), (value) => !isListed(value));
  if (bound === undefined) return invalid(expression);
  if (operator === 'Gt') return on(`${key}>${first}`, (v) => (toInteger(v) ?? bound) > bound);
  if (operator === 'Lt') return on(`${key}<${first}`, (v) => (toInteger(v) ?? bound) < bound);
  return invalid(expression);
}

function ofField(field: V1NodeSelectorRequirement): Requirement {
  const [value, ...more] = field.values ?? [];
  if (field.key !== NAME_FIELD || value === undefined || more.length > 0) return invalid(field);
  if (field.operator === 'In') return ofName(value);
  if (field.operator !== 'NotIn') return invalid(field);
  return { text: `a name other than ${value}`, isMetBy: ({ name }) => name !== value };
}

function invalid({ key, operator, values = [] }: V1NodeSelectorRequirement): Requirement {
  return never(`the invalid "${key} ${operator} [${values.join(',')}]"`);
}

function never(what: string): Requirement {
  return { text: `${what}, which matches no Node`, isMetBy: () => false };
}

/** Unlike in a toleration, leading zeros pass. No label's value has a sign. */
function toInteger(text = ''): bigint | undefined {
  return /^\d+$/.test(text) && BigInt(text) < 2n ** 63n ? BigInt(text) : undefined;
}
