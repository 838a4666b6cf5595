// Checks the NodeFeatureRules and NodeFeatures of a manifest.
import { problemAt, valueAt } from '../../../config/problem.js';
import { readWithLines } from '../../../config/yaml-lines.js';
import { NO_KEYS } from '../../../model/key-set.js';
import { defineSource } from '../../../model/source.js';
import { isDnsSubdomain } from '../../../model/syntax.js';
import { ObjectSet } from '../../../nfd/cluster/object-set.js';
import { NFD_GROUP } from '../../../nfd/cluster/resources.js';
import {
  error,
  lintNodeFeature,
  lintRules,
  suggestion,
  type Lint,
  type Objector,
} from '../../../nfd/objects/lint.js';
import { nodeFeaturesOf } from '../../../nfd/objects/node-features.js';
import { NODE_NAME_LABEL, type ObjectFacts } from '../../../nfd/objects/readings.js';
import { ruleObjectsOf } from '../../../nfd/objects/rule-objects.js';
import {
  flawsIn,
  NODE_FEATURE_SHAPE,
  RULE_OBJECT_SHAPE,
  type NodeFeatureSpec,
  type RuleObjectSpec,
} from '../../../nfd/objects/specs.js';
import { objection } from '../../../plan/objections.js';
import { MANIFEST_YAML, nfdKindAt, objectsIn, requireBoundedSize } from '../../inputs/manifest.js';
import type { Finding } from './finding.js';

const API_VERSION = `${NFD_GROUP}/v1alpha1`;
const MAX_FINDINGS = 200;

const AN_OBJECT = defineSource({ name: '', kind: 'object', state: 'ok', keys: NO_KEYS });
const objector: Objector = (offer) =>
  objection(offer, AN_OBJECT, { allowRestricted: [], ownerOf: () => undefined });

export function checkNfdObjects(text: string): Finding[] {
  const documents = readWithLines(text, MANIFEST_YAML);
  requireBoundedSize(documents.map(({ value }) => value));
  return documents.flatMap((document) =>
    objectsIn(document.value).flatMap((within) => {
      const kind = nfdKindAt(document.value, within);
      if (!kind) return [];
      const object = valueAt(document.value, within);
      const lints = [...lintHeading(kind, object, within.length > 0), ...lintSpec(kind, object)];
      return lints.map(({ severity, place, cause }) => ({
        severity,
        line: document.lineOf({ path: [...within, ...place] }),
        message: problemAt(place, cause).message,
      }));
    }),
  );
}

function* lintHeading(kind: string, object: unknown, isInList: boolean): Generator<Lint> {
  const apiVersion = valueAt(object, ['apiVersion']) ?? (isInList && API_VERSION);
  if (apiVersion !== API_VERSION)
    yield error(['apiVersion'], `must be ${API_VERSION}, the only one that hostcaps follows`);
  const name = valueAt(object, ['metadata', 'name']);
  if (typeof name !== 'string' || !isDnsSubdomain(name))
    yield error(['metadata', 'name'], "must be lower-case letters, digits, '-' and '.'");
  if (kind === 'NodeFeature' && !valueAt(object, ['metadata', 'labels', NODE_NAME_LABEL])) {
    const cause = `has no label ${NODE_NAME_LABEL}, so it is for no Node`;
    yield { severity: 'warning', place: ['metadata'], cause };
  }
}

function lintSpec(kind: string, object: unknown): Lint[] {
  const spec = valueAt(object, ['spec']);
  const isRules = kind === 'NodeFeatureRule';
  // The agent's own limits apply.
  const set = new ObjectSet();
  set.add({ metadata: { name: kind }, spec });
  const { items } = set.takeReading().facts as ObjectFacts;
  const tooLarge = items[0]?.unreadable;
  if (tooLarge) return [error(['spec'], tooLarge)];

  const flaws = first(flawsIn(spec, isRules ? RULE_OBJECT_SHAPE : NODE_FEATURE_SHAPE, ['spec']));
  const refused = flaws.map(({ place, cause, knownFields }) =>
    error(place, `${cause}${suggestion(String(place.at(-1)), knownFields ?? [])}`),
  );
  if (flaws.some(({ knownFields }) => !knownFields)) return refused;
  const [{ error: unusable } = {}] = isRules ? ruleObjectsOf(items) : nodeFeaturesOf(items);
  if (unusable) return [...refused, error(['spec'], unusable)];
  const lints = isRules
    ? lintRules(spec as RuleObjectSpec, objector)
    : lintNodeFeature(spec as NodeFeatureSpec, objector);
  // Errors first, so that the limit never makes an unsound object look sound.
  const sorted = [...lints].toSorted((a, b) => a.severity.localeCompare(b.severity));
  return [...refused, ...sorted.slice(0, MAX_FINDINGS)];
}

function first<Item>(items: Iterable<Item>): Item[] {
  const taken: Item[] = [];
  for (const item of items) if (taken.push(item) >= MAX_FINDINGS) break;
  return taken;
}
