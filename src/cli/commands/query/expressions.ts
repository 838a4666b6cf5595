// The filter and the columns that were typed, or that go without saying.
import { messageOf, UsageError } from '../../../model/errors.js';
import type { Plain } from '../../../rules/plain-value.js';
import { compileColumn, compileFilter, type Answer, type Query } from '../../../rules/query.js';
import type { RuleInputs } from '../../../rules/rule.js';

const MAX_COLUMNS = 100;
const MAX_DEFAULT_COLUMNS = 6;
const OVERVIEW = [
  'os.id',
  'os.version',
  'kernel.version',
  'cpu.threads',
  'memory.gib',
  'gpu.devices.size()',
];
/** What a person would rather see than the fact that is easy to compare. */
const SHOWN_AS: Record<string, string> = {
  'kernel.major': 'kernel.version',
  'kernel.minor': 'kernel.version',
  'kernel.level': 'kernel.version',
  'os.versionMajor': 'os.version',
};

/** A query whose mistakes are usage errors that say which argument has them. */
export class Expression<Value> {
  readonly query: Query<Value>;
  readonly #place: string;
  #firstError: string | undefined;
  #hasWorked = false;

  constructor(place: string, text: string, compile: (text: string) => Query<Value>) {
    this.#place = place;
    this.query = this.#blamed(() => compile(text));
  }

  ask(inputs: RuleInputs): Answer<Value> {
    const answer = this.#blamed(() => this.query.ask(inputs));
    if (answer.unknown === undefined) this.#hasWorked = true;
    else if (answer.isError) this.#firstError ??= answer.unknown;
    return answer;
  }

  /** An error on some Nodes makes those unknown. One on all is a mistake. */
  requireSomeResult(): void {
    if (this.#firstError && !this.#hasWorked)
      throw new UsageError(`${this.#place}: ${this.#firstError}`);
  }

  #blamed<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      const message = error instanceof RangeError ? 'nested too deeply' : messageOf(error);
      throw new UsageError(`${this.#place}: ${message}`);
    }
  }
}

export function filterOf(text = 'true'): Expression<boolean> {
  if (text.trim() === '') throw new UsageError('the filter is empty; for every Node, leave it out');
  return new Expression('the filter', text, compileFilter);
}

/** By name. Without `--column`, they are the facts that the filter reads. */
export function columnsOf(
  typed: readonly string[] | undefined,
  filter: Expression<boolean>,
  isWide: boolean,
): Map<string, Expression<Plain>> {
  const pairs =
    typed?.map(splitColumn) ?? defaultColumns(filter, isWide).map((text) => [text, text] as const);
  if (pairs.length > MAX_COLUMNS)
    throw new UsageError(`there are more than ${MAX_COLUMNS} columns`);
  const columns = new Map<string, Expression<Plain>>();
  for (const [name, text] of pairs) {
    if (columns.has(name)) throw new UsageError(`two columns have the name ${name}`);
    columns.set(name, new Expression(`column ${name}`, text, compileColumn));
  }
  return columns;
}

/** An expression without a name is its own name. The = of ==, !=, <= and >= ends no name. */
function splitColumn(argument: string): readonly [name: string, text: string] {
  const [, name = argument, text = argument] =
    /^([^="'[]*[^="'[!<>])=(?!=)(.*)$/s.exec(argument) ?? [];
  if (!name.trim() || !text.trim())
    throw new UsageError(`--column "${argument}" must be NAME=CEL, as in kernel=kernel.version`);
  return [name.trim(), text];
}

function defaultColumns({ query }: Expression<boolean>, isWide: boolean): string[] {
  const read = [...new Set(query.facts.map((fact) => SHOWN_AS[fact] ?? fact))];
  const hasHostFact = read.some((fact) => !fact.startsWith('node.'));
  if (hasHostFact && !isWide) return read.slice(0, MAX_DEFAULT_COLUMNS);
  return [...new Set([...read, ...OVERVIEW])];
}
