// The fields of a manifest that `why` reads. The API server has not checked these yet.
import type { V1PodSpec, V1RuntimeClass } from '@kubernetes/client-node';
import * as v from 'valibot';
import { isMapping, problemAt, valueAt, type Path } from '../../../config/problem.js';
import { nearest } from '../../../model/nearest.js';
import { parseQuantity } from '../../../model/quantity.js';
import { isDnsSubdomain } from '../../../model/syntax.js';
import { TAINT_EFFECTS } from '../../../model/taints.js';

const MAX_ENTRIES = 1000;
const MAX_SLIP = 2;

const text = v.string('expected text; put a number, true or false in quotes');
const mapping = v.custom<Record<string, unknown>>(isMapping, 'expected keys and values');
const TOO_MANY = `has more than ${MAX_ENTRIES} entries`;

const list = (item: v.GenericSchema) =>
  v.pipe(v.array(item, 'expected a list'), v.maxLength(MAX_ENTRIES, TOO_MANY));
// Not v.record, which drops a key such as "constructor".
const mapOf = (value: v.GenericSchema) =>
  v.pipe(
    mapping,
    v.transform((entries) => new Map(Object.entries(entries))),
    v.maxSize(MAX_ENTRIES, TOO_MANY),
    v.map(v.string(), value),
    v.transform((entries) => Object.fromEntries(entries)),
  );
const oneOf = (...choices: string[]) =>
  v.picklist(choices, `expected one of ${choices.filter(Boolean).join(', ')}`);

/** A null is as good as left out. Other fields pass, unless they look like a slip for one of these. */
function fields(known: Record<string, v.GenericSchema>, required: string[] = []) {
  const names = Object.keys(known);
  const entries = Object.entries(known).map(([name, schema]) => [
    name,
    required.includes(name) ? schema : v.optional(schema),
  ]);
  const withSlips = v.lazy((input) => {
    const slips = Object.keys(input as object).flatMap((name) => {
      const meant = nearest(name, names, Math.min(MAX_SLIP, name.length - MAX_SLIP));
      return meant && meant !== name
        ? [[name, v.never(`unknown field; did you mean ${meant}?`)]]
        : [];
    });
    return v.looseObject(
      Object.fromEntries([...slips, ...entries]) as v.ObjectEntries,
      'is missing',
    );
  });
  const withoutNulls = v.transform((input: Record<string, unknown>) =>
    Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)),
  );
  return v.pipe(mapping, withoutNulls, withSlips as v.GenericSchema<Record<string, unknown>>);
}

const quantity = v.pipe(
  v.nullable(v.union([v.string(), v.number()], 'expected a quantity'), 0),
  v.transform((amount) => String(amount).trim()),
  v.check((amount) => parseQuantity(amount)?.sign === 1n, 'expected a quantity such as 2 or 1Gi'),
);
const name = v.pipe(
  text,
  v.check((typed) => typed === '' || isDnsSubdomain(typed), 'is not a valid name'),
);
const amounts = mapOf(quantity);
const selector = mapOf(v.nullable(text, ''));
const resources = fields({ requests: amounts, limits: amounts });
const containers = list(fields({ resources, restartPolicy: text, ports: list(mapping) }));

const operator = oneOf('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt');
const requirements = list(fields({ key: text, operator, values: list(text) }, ['key', 'operator']));
const terms = list(fields({ matchExpressions: requirements, matchFields: requirements }));
const tolerations = list(
  fields({
    key: text,
    operator: oneOf('', 'Equal', 'Exists', 'Gt', 'Lt'),
    value: text,
    effect: oneOf('', ...TAINT_EFFECTS),
  }),
);

const podSpec = fields(
  {
    containers,
    initContainers: containers,
    nodeName: name,
    nodeSelector: selector,
    affinity: fields({
      nodeAffinity: fields({
        requiredDuringSchedulingIgnoredDuringExecution: fields({ nodeSelectorTerms: terms }, [
          'nodeSelectorTerms',
        ]),
      }),
      podAffinity: mapping,
      podAntiAffinity: mapping,
    }),
    tolerations,
    runtimeClassName: name,
    overhead: amounts,
    resources,
    hostNetwork: v.boolean('expected true or false'),
    volumes: list(mapping),
    topologySpreadConstraints: list(mapping),
  },
  ['containers'],
);

const runtimeClass = fields(
  {
    handler: text,
    overhead: fields({ podFixed: amounts }),
    scheduling: fields({ nodeSelector: selector, tolerations }),
  },
  ['handler'],
);

export const podSpecAt = (object: unknown, path: Path) =>
  checked(podSpec, object, path) as V1PodSpec;
export const runtimeClassOf = (object: unknown) =>
  checked(runtimeClass, object, []) as V1RuntimeClass;

function checked(schema: v.GenericSchema, object: unknown, path: Path): unknown {
  const result = v.safeParse(schema, valueAt(object, path), { abortEarly: true });
  if (result.success) return result.output;
  const [{ path: below = [], message }] = result.issues;
  throw new Error(problemAt([...path, ...below.map(({ key }) => key as string)], message).message);
}
