// One rule of a NodeFeatureRule, made ready to run.
import { groupBy } from '../../model/collections.js';
import { offersOf, type Offer } from '../../model/source.js';
import { taintKey } from '../../model/taints.js';
import { clipped } from '../../model/text.js';
import type { Use } from './feature.js';
import { RuleTemplate } from './rule-template.js';
import { membersOf, type RuleSpec } from './specs.js';
import { compileTerm, type Term } from './term.js';

/** A rule's labels, or its vars, by the keys as they were written. */
export interface Settable {
  fixed: ReadonlyMap<string, string>;
  template: RuleTemplate | undefined;
}

export interface Rule {
  name: string;
  matchAny: readonly (readonly Term[])[];
  matchFeatures: readonly Term[];
  labels: Settable;
  vars: Settable;
  /** Its fixed labels, annotations, resources and taints, as they were written. */
  outputs: readonly Offer[];
  /** One for each feature that its terms name. */
  uses: readonly Use[];
}

export function compileRule(spec: RuleSpec): Rule {
  const matchAny = (spec.matchAny ?? []).map((branch) => branch.matchFeatures.map(compileTerm));
  const matchFeatures = (spec.matchFeatures ?? []).map(compileTerm);
  const terms = [...matchAny.flat(), ...matchFeatures];
  const settable = (field: 'labels' | 'vars'): Settable => {
    const text = spec[`${field}Template`];
    // NFD runs a template only on what some matcher found.
    const isRun = text && matchAny.length + matchFeatures.length > 0;
    return {
      fixed: new Map(membersOf(spec[field])),
      template: isRun ? new RuleTemplate(`${field}Template`, text) : undefined,
    };
  };
  const taints = (spec.taints ?? []).map(
    ({ key, effect, value }) => [taintKey(key, effect), value ?? ''] as const,
  );
  return {
    name: clipped(spec.name),
    matchAny,
    matchFeatures,
    labels: settable('labels'),
    vars: settable('vars'),
    outputs: [
      ...offersOf('label', membersOf(spec.labels)),
      ...offersOf('annotation', membersOf(spec.annotations)),
      ...offersOf('resource', membersOf(spec.extendedResources)),
      ...offersOf('taint', taints),
    ],
    uses: usesOf(terms, `${spec.labelsTemplate ?? ''}${spec.varsTemplate ?? ''}`),
  };
}

function usesOf(terms: readonly Term[], templates: string): Use[] {
  return Array.from(
    groupBy(terms, ({ feature }) => feature),
    ([feature, its]) => {
      const names = its.flatMap(({ name }) => (name ? name.values.join(' ') : []));
      const elements = its.flatMap(({ expressions = [] }) => expressions.map(([name]) => name));
      return {
        feature,
        elements: [...new Set(elements)],
        matchNames: names.length > 0 ? names.join(' ') : undefined,
        templates: templates || undefined,
      };
    },
  );
}
