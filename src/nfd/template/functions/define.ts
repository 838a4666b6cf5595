import { messageOf } from '../../../model/errors.js';
import { spend, spendOnText } from '../limits.js';
import { describe, Dict, isList, isMap, type List, type Value } from '../values.js';

interface Types {
  any: Value;
  string: string;
  int: number;
  bool: boolean;
  list: List;
  dict: Dict;
  /** Any value, of which the function reads so little that its size costs nothing. */
  glance: Value;
}

type Type = keyof Types;
type Arguments<Listed extends readonly Type[]> = { [Index in keyof Listed]: Types[Listed[Index]] };
type Operands = readonly (() => Value)[];

export type TemplateFunction = (operands: Operands) => Value;
export type Functions = Record<string, TemplateFunction>;

const ACCEPTS: Record<Type, (value: Value) => boolean> = {
  any: () => true,
  glance: () => true,
  string: (value) => typeof value === 'string',
  int: (value) => typeof value === 'bigint',
  bool: (value) => typeof value === 'boolean',
  list: isList,
  dict: (value) => value instanceof Dict,
};

/** An error of the function's own, as opposed to one in an operand. */
class CallError extends Error {}

function argument(value: Value, type: Type): unknown {
  if (!ACCEPTS[type](value)) {
    const hint = type === 'dict' && isMap(value) ? '. Use index on what a rule matched' : '';
    throw new Error(`expected a value of type ${type}, and got ${describe(value)}${hint}`);
  }
  if (type !== 'glance' && type !== 'dict') spendOn(value);
  return type === 'int' ? Number(value) : value;
}

function spendOn(value: Value): void {
  if (typeof value === 'string') spendOnText(value.length);
  else if (isList(value)) spend(value.length / 4);
}

function checked(types: readonly Type[], rest: Type | undefined, run: (all: never) => Value) {
  return (operands: Operands) => {
    const values = operands.map((operand) => operand());
    try {
      if (rest ? values.length < types.length : values.length !== types.length)
        throw new Error(
          `expected ${types.length}${rest ? ' or more' : ''} arguments, and got ${values.length}`,
        );
      const all = values.map((value, index) => argument(value, types[index] ?? rest ?? 'any'));
      return run(all as never);
    } catch (error) {
      throw new CallError(messageOf(error), { cause: error });
    }
  };
}

/** A function pays for one pass over each argument. For more than that it must call `spend`. */
export function takes<const Listed extends readonly Type[]>(
  types: Listed,
  run: (...all: Arguments<Listed>) => Value,
): TemplateFunction {
  return checked(types, undefined, (all: Arguments<Listed>) => run(...all));
}

export function takesMany<const Listed extends readonly Type[], Rest extends Type>(
  types: Listed,
  rest: Rest,
  run: (...all: [...Arguments<Listed>, ...Types[Rest][]]) => Value,
): TemplateFunction {
  return checked(types, rest, (all: Parameters<typeof run>) => run(...all));
}

export function callFunction(name: string, run: TemplateFunction, operands: Operands): Value {
  spend(2 + operands.length);
  try {
    return run(operands);
  } catch (error) {
    throw error instanceof CallError
      ? new Error(`${name}: ${error.message}`, { cause: error })
      : error;
  }
}

/** Sprig has a twin mustName for some functions. In a template both fail in the same way. */
export function withMustTwins(functions: Functions): Functions {
  const twins = Object.entries(functions).map(([name, run]) => [
    `must${name.charAt(0).toUpperCase()}${name.slice(1)}`,
    run,
  ]);
  return { ...functions, ...(Object.fromEntries(twins) as Functions) };
}
