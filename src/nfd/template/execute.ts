import { formatValue } from './format.js';
import { callFunction } from './functions/define.js';
import { MAX_OUTPUT_CHARACTERS, nested, spend } from './limits.js';
import {
  errorAt,
  type Command,
  type Control,
  type Operand,
  type Pipeline,
  type Program,
  type Statement,
} from './syntax.js';
import { describe, isList, isMap, isStruct, isTrue, sortedEntries, type Value } from './values.js';

type Jump = 'break' | 'continue' | undefined;

interface Variable {
  name: string;
  value: Value;
}

export class Execution {
  readonly #program: Program;
  #variables: Variable[] = [];
  #output = '';
  #offset = 0;

  constructor(program: Program) {
    this.#program = program;
  }

  render(data: Value): string {
    try {
      this.#template(this.#program.main, data);
      return this.#output;
    } catch (error) {
      throw errorAt(this.#program.source, this.#offset, error);
    }
  }

  #template(body: Statement[], dot: Value): void {
    const outer = this.#variables;
    this.#variables = [{ name: '$', value: dot }];
    this.#body(body, dot);
    this.#variables = outer;
  }

  #body(body: Statement[], dot: Value): Jump {
    return nested(() => {
      for (const statement of body) {
        const jump = this.#statement(statement, dot);
        if (jump) return jump;
      }
      return undefined;
    });
  }

  #statement(statement: Statement, dot: Value): Jump {
    this.#offset = statement.offset;
    spend(1);
    switch (statement.type) {
      case 'break':
      case 'continue':
        return statement.type;
      case 'if':
      case 'with':
        return this.#scoped(() => this.#branch(statement, dot));
      case 'range':
        return this.#scoped(() => this.#range(statement, dot));
      case 'text':
        this.#write(statement.text);
        return undefined;
      case 'print': {
        const value = this.#pipeline(statement.pipeline, dot);
        if (statement.pipeline.variables.length === 0)
          this.#write(value === null ? '<no value>' : formatValue(value));
        return undefined;
      }
      case 'template': {
        const body = this.#program.defined.get(statement.name);
        if (!body) throw new Error(`the template "${statement.name}" is not defined`);
        this.#template(body, statement.pipeline ? this.#pipeline(statement.pipeline, dot) : null);
        return undefined;
      }
    }
  }

  #write(text: string): void {
    if (this.#output.length + text.length > MAX_OUTPUT_CHARACTERS)
      throw new Error(`it prints more than ${MAX_OUTPUT_CHARACTERS} characters`);
    this.#output += text;
  }

  #scoped(work: () => Jump): Jump {
    const { length } = this.#variables;
    const jump = work();
    this.#variables.length = length;
    return jump;
  }

  #branch({ type, pipeline, body, otherwise }: Control, dot: Value): Jump {
    const value = this.#pipeline(pipeline, dot);
    if (!isTrue(value)) return this.#body(otherwise, dot);
    return this.#body(body, type === 'with' ? value : dot);
  }

  #range({ pipeline, body, otherwise }: Control, dot: Value): Jump {
    const over = this.#pipeline(pipeline, dot);
    if (typeof over === 'bigint' && pipeline.variables.length > 1)
      throw new Error('a range over an integer has one variable');
    const [forItem, forKey] = pipeline.variables.map((name) => this.#variable(name)).toReversed();
    let isEmpty = true;
    for (const [key, item] of itemsOf(over)) {
      isEmpty = false;
      if (forKey) forKey.value = key;
      if (forItem) forItem.value = item;
      if (this.#scoped(() => this.#body(body, item)) === 'break') break;
    }
    // In Go, a break in the else ends this range, and a continue goes to the range around it.
    return isEmpty && this.#body(otherwise, dot) === 'continue' ? 'continue' : undefined;
  }

  #variable(name: string): Variable {
    spend(this.#variables.length / 16);
    const variable = this.#variables.findLast((each) => each.name === name);
    if (!variable) throw new Error(`the variable ${name} is not defined`);
    return variable;
  }

  #pipeline({ variables, assigns, commands }: Pipeline, dot: Value): Value {
    let piped: Value | undefined;
    for (const command of commands) piped = this.#command(command, dot, piped);
    const value = piped ?? null;
    for (const name of variables) {
      if (assigns) this.#variable(name).value = value;
      else this.#variables.push({ name, value });
    }
    return value;
  }

  #command([first, ...rest]: Command, dot: Value, piped: Value | undefined): Value {
    if (first.type === 'function') {
      const operands = rest.map((operand) => () => this.#operand(operand, dot));
      if (piped !== undefined) operands.push(() => piped);
      return callFunction(first.name, first.definition, operands);
    }
    if (rest.length > 0 || piped !== undefined) throw new Error('only a function takes arguments');
    if (first.type === 'literal' && first.value === null) throw new Error('nil is not a command');
    return this.#operand(first, dot);
  }

  #operand(operand: Operand, dot: Value): Value {
    spend(1);
    switch (operand.type) {
      case 'literal':
        return operand.value;
      case 'dot':
        return dot;
      case 'variable':
        return this.#variable(operand.name).value;
      case 'function':
        return this.#command([operand], dot, undefined);
      case 'pipeline':
        return nested(() => this.#pipeline(operand.pipeline, dot));
      case 'fields':
        return operand.names.reduce(fieldOf, this.#operand(operand.of, dot));
    }
  }
}

function* itemsOf(over: Value): Generator<[key: Value, item: Value]> {
  if (isList(over)) for (const [index, item] of over.entries()) yield [BigInt(index), item];
  else if (isMap(over)) yield* sortedEntries(over);
  else if (typeof over === 'bigint') for (let n = 0n; n < over; n++) yield [n, n];
  else if (over !== null) throw new Error(`cannot range over a value of type ${describe(over)}`);
}

/** NFD runs templates with missingkey=error. */
function fieldOf(owner: Value, name: string): Value {
  spend(1);
  if (isMap(owner)) {
    const value = owner.get(name);
    if (value === undefined) throw new Error(`the map has no entry for the key "${name}"`);
    return value;
  }
  if (isStruct(owner) && Object.hasOwn(owner, name)) return owner[name] ?? null;
  throw new Error(`a value of type ${describe(owner)} has no field "${name}"`);
}
