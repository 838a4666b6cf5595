import { CONFIG_SOURCE, defineSource, type Account, type Source } from '../model/source.js';
import { describeFact } from '../probes/account.js';
import type { Question, Reply, Rule, RuleRun } from './rule.js';

export function sourceNameOf({ name, pool }: Rule): string {
  return pool === undefined ? `rule:${name}` : `rule:${pool}/${name}`;
}

/** A rule that has not been run is pending. */
export function ruleSource(rule: Rule, run: RuleRun | undefined): Source {
  return defineSource({
    name: sourceNameOf(rule),
    kind: 'rule',
    parent: CONFIG_SOURCE,
    keys: rule.keys,
    state: run?.state ?? 'pending',
    ...(run && {
      error: run.error,
      offers: run.offers,
      unknown: run.unknown,
      facts: run.matched === undefined ? undefined : { matched: run.matched },
      accountOf: () => accountOf(rule, run),
    }),
  });
}

function accountOf({ expressions }: Rule, { matched, misses, reads }: RuleRun): Account {
  const why = matched ? 'the rule matched, but gave no value for it' : 'the rule did not match';
  return {
    whyNot: matched === undefined ? undefined : [why, ...misses].join('; '),
    evidence: [
      ...Object.entries(expressions).map(([place, text]) => `${place}: ${text}`),
      ...reads.flatMap(describeRead),
    ],
  };
}

function describeRead([question, reply]: [Question, Reply]): string | [] {
  if (question.about === 'labels') return [];
  const name =
    question.about === 'fact'
      ? `${question.source}.${question.name}`
      : `node.labels["${question.key}"]`;
  return describeFact(name, reply.gap ? null : reply.value);
}
