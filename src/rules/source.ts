import { CONFIG_SOURCE, defineSource, type Account, type Source } from '../model/source.js';
import { describeFact } from '../probes/account.js';
import type { Question, Reply, Rule, RuleRun } from './rule.js';
import { asWritten, PATHS } from './vocabulary.js';

const LABELS = { source: 'node', name: 'labels' };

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

function accountOf({ expressions }: Rule, run: RuleRun): Account {
  const { matched, misses, hasMetPrivate } = run;
  const reads = run.reads.filter(([{ about }]) => !hasMetPrivate || about !== 'label');
  const why = matched ? 'the rule matched, but gave no value for it' : 'the rule did not match';
  return {
    whyNot: matched === undefined ? undefined : [why, ...misses].join('; '),
    evidence: [
      ...Object.entries(expressions).map(([place, text]) => `${place}: ${onOneLine(text)}`),
      ...reads.flatMap(describeRead),
    ],
  };
}

function onOneLine(expression: string): string {
  const lines = expression.trim().split('\n');
  return lines.map((line) => line.trim()).join(' ');
}

function describeRead([question, reply]: [Question, Reply]): string | [] {
  if (question.about === 'labels') return [];
  const { source, name } = question.about === 'label' ? LABELS : question;
  const key = question.about === 'fact' ? undefined : question.key;
  const isAbsentPath = source === PATHS.source && !reply.gap && !reply.value;
  return describeFact(
    asWritten(source, name, key),
    reply.gap ? null : !isAbsentPath && reply.value,
  );
}
