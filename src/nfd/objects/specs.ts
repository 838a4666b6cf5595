import { clipped } from '../../model/text.js';
// The specs of NFD's two kinds of object, and what their CRDs accept.

type Optional<Fields> = { [Name in keyof Fields]?: Fields[Name] | null };
/** The API server drops a member that is null. */
export type Members<Value> = Readonly<Record<string, Value | null>>;

export type ExpressionSpec = { op: string } & Optional<{ value: string[]; type: string }>;

export type TermSpec = { feature: string } & Optional<{
  matchExpressions: Members<ExpressionSpec>;
  matchName: ExpressionSpec;
}>;

export type RuleSpec = { name: string } & Optional<{
  matchFeatures: TermSpec[];
  matchAny: { matchFeatures: TermSpec[] }[];
  labels: Members<string>;
  labelsTemplate: string;
  vars: Members<string>;
  varsTemplate: string;
  annotations: Members<string>;
  extendedResources: Members<string>;
  taints: { key: string; effect: string; value?: string | null }[];
}>;

export interface RuleObjectSpec {
  rules: RuleSpec[];
}

export type NodeFeatureSpec = Optional<{
  labels: Members<string>;
  features: Optional<{
    flags: Members<{ elements: Members<object> }>;
    attributes: Members<{ elements: Members<string> }>;
    instances: Members<{ elements: { attributes: Members<string> }[] }>;
  }>;
}>;

export type Place = readonly (string | number)[];

export interface Flaw {
  place: Place;
  cause: string;
  /** The field is one that the CRD lacks. The server drops it, but kubectl refuses it. */
  knownFields?: string[];
}

type Shape =
  | 'text'
  | { list: Shape }
  | { map: Shape }
  | { fields: Record<string, Shape>; required?: string[] };

const TEXTS: Shape = { map: 'text' };
const EXPRESSION: Shape = {
  fields: { op: 'text', value: { list: 'text' }, type: 'text' },
  required: ['op'],
};
const TERMS: Shape = {
  list: {
    fields: { feature: 'text', matchExpressions: { map: EXPRESSION }, matchName: EXPRESSION },
    required: ['feature'],
  },
};
const TAINT: Shape = {
  fields: { key: 'text', value: 'text', effect: 'text', timeAdded: 'text' },
  required: ['key', 'effect'],
};
const RULE: Shape = {
  fields: {
    name: 'text',
    matchFeatures: TERMS,
    matchAny: { list: only('matchFeatures', TERMS) },
    labels: TEXTS,
    labelsTemplate: 'text',
    vars: TEXTS,
    varsTemplate: 'text',
    annotations: TEXTS,
    extendedResources: TEXTS,
    taints: { list: TAINT },
  },
  required: ['name'],
};

export const RULE_OBJECT_SHAPE = only('rules', { list: RULE });
export const NODE_FEATURE_SHAPE: Shape = {
  fields: {
    labels: TEXTS,
    features: {
      fields: {
        flags: { map: only('elements', { map: { fields: {} } }) },
        attributes: { map: only('elements', TEXTS) },
        instances: { map: only('elements', { list: only('attributes', TEXTS) }) },
      },
    },
  },
};

function only(field: string, shape: Shape): Shape {
  return { fields: { [field]: shape }, required: [field] };
}

export function membersOf<Value>(members: Members<Value> | null | undefined): [string, Value][] {
  return Object.entries(members ?? {}).filter((pair): pair is [string, Value] => pair[1] !== null);
}

/** Each way in which a value differs from its shape. */
export function* flawsIn(value: unknown, shape: Shape, place: Place): Generator<Flaw> {
  if (shape === 'text') {
    if (typeof value === 'number' || typeof value === 'boolean')
      yield { place, cause: `must be text, not a ${typeof value}; put it in quotes` };
    else if (typeof value !== 'string') yield { place, cause: 'must be text' };
  } else if ('list' in shape) {
    if (!Array.isArray(value)) yield { place, cause: 'must be a list' };
    else for (const [at, item] of value.entries()) yield* flawsIn(item, shape.list, [...place, at]);
  } else if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    const example = shape === EXPRESSION ? ', as in {op: In, value: ["a"]}' : '';
    yield { place, cause: `must be a map${example}` };
  } else if ('map' in shape) {
    for (const [name, member] of membersOf(value as Members<unknown>))
      yield* flawsIn(member, shape.map, [...place, name]);
  } else {
    const members = new Map(membersOf(value as Members<unknown>));
    for (const name of shape.required ?? [])
      if (!members.has(name)) yield { place, cause: `needs the field ${name}` };
    for (const [name, member] of members) {
      const field = Object.hasOwn(shape.fields, name) && shape.fields[name];
      if (field) yield* flawsIn(member, field, [...place, name]);
      else
        yield {
          place: [...place, name],
          cause: 'no such field',
          knownFields: Object.keys(shape.fields),
        };
    }
  }
}

/** Why a spec cannot be used. A field of some later NFD does no harm. */
export function specProblem(spec: unknown, shape: Shape): string | undefined {
  for (const { place, cause, knownFields } of flawsIn(spec, shape, ['spec']))
    if (!knownFields) return `${clipped(place.join('.'), 200)} ${cause}`;
  return undefined;
}
