// An expression by itself, outside any rule, which is compiled once and asked of many hosts.
import type { CelError } from '@bufbuild/cel';
import { messageOf } from '../model/errors.js';
import type { Read } from './findings.js';
import { NOT_A_TEST, testEvaluator, valueEvaluator, type Evaluator } from './expression.js';
import { toPlain, UnprintableError, type Plain } from './plain-value.js';
import { prepare } from './prepare.js';
import { Reader } from './reads.js';
import { MAX_STEPS, type RuleInputs } from './rule.js';
import { during, withoutStackTraces } from './running.js';
import { textOf, type Expr } from './syntax-tree.js';
import { asWritten, vocabulary } from './vocabulary.js';

const SOURCES = vocabulary([]);
SOURCES.delete('rules');

/** The value is undefined if the expression looked up a key that is not there. */
export type Answer<Value> =
  | { value: Value | undefined; unknown?: undefined }
  | { unknown: string; /** It met an error, and no unknown fact. */ isError?: true };

export interface Query<Value> {
  /** As in `Rule.reads`. */
  paths: ReadonlySet<string>;
  /** A short expression for each fact that it reads, in the order of the text. */
  facts: readonly string[];
  /** Throws for a mistake that shows only in a run, such as text compared with a number. */
  ask(inputs: RuleInputs): Answer<Value>;
}

export function compileFilter(text: string): Query<boolean> {
  return compileQuery(text, testEvaluator);
}

export function compileColumn(text: string): Query<Plain> {
  return compileQuery(text, (tree) => {
    const evaluate = valueEvaluator(tree);
    return (reader) => {
      const outcome = evaluate(reader);
      if (outcome.gap) return outcome;
      return { value: during(reader, () => toPlain(outcome.value ?? null, reader.meter)) };
    };
  });
}

function compileQuery<Value>(text: string, build: (tree: Expr) => Evaluator<Value>): Query<Value> {
  const { tree, paths, reads, errorAt } = prepare(text, SOURCES);
  const evaluate = build(tree);
  return {
    paths,
    facts: [...new Set([...reads.values()].flatMap(briefly))],
    ask(inputs) {
      const reader = new Reader(inputs, SOURCES, MAX_STEPS);
      let answer: Answer<Value>;
      try {
        const outcome = withoutStackTraces(() => evaluate(reader));
        answer = outcome.gap ? { unknown: outcome.gap.message } : outcome;
      } catch (error) {
        const id = ((error as Error).cause as CelError | undefined)?.exprId ?? tree.id;
        const placed = errorAt({ ...tree, id }, messageOf(error));
        if (isMistake(error)) throw placed;
        answer = { unknown: placed.message, isError: true };
      }
      // Running out is an error like any other, which an || may have hidden.
      return reader.meter.isExhausted
        ? { unknown: `stopped after ${MAX_STEPS} steps`, isError: true }
        : answer;
    },
  };
}

/** One of types, which other facts would not mend. */
function isMistake(error: unknown): boolean {
  const message = messageOf(error);
  return (
    error instanceof UnprintableError ||
    message === NOT_A_TEST ||
    message.includes('no matching overload')
  );
}

/** A whole map, or a list of names such as the CPU's flags, is too long for a column. */
function briefly({ source, name, key }: Read): string | [] {
  if (name === undefined || (source === 'node' && name === 'name')) return [];
  if (key) return textOf(key) === undefined ? [] : asWritten(source, name, textOf(key));
  const [type, , fields] = SOURCES.get(source)?.[name] ?? [];
  if (fields) return `${asWritten(source, name)}.size()`;
  return type === 'map' || type === 'list' ? [] : asWritten(source, name);
}
