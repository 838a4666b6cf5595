import { FUNCTIONS } from './functions/list.js';
import { tokensOf, type Token } from './lexer.js';
import { nested } from './limits.js';
import { parseCharacter, parseNumber, unquote } from './literals.js';
import {
  errorAt,
  type Command,
  type Control,
  type Operand,
  type Pipeline,
  type Program,
  type Statement,
} from './syntax.js';

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const KEYWORD = /^(if|else|end|with|range|break|continue|define|block|template)$/;

/** The template may well be sound, and only need more of sprig. */
export class MissingFunction extends Error {}

export function parse(source: string): Program {
  let offset = 0;
  const moveTo = (to: number) => void (offset = to);
  try {
    return { source, ...new Parser([...tokensOf(source, moveTo)], moveTo).program() };
  } catch (error) {
    throw errorAt(source, offset, error);
  }
}

const END: Token = { type: 'end', text: '', offset: 0, followsSpace: false };

const unexpected = ({ type, text }: Token) =>
  new Error(type === 'end' ? '{{ end }} is missing' : `unexpected ${text.slice(0, 40)}`);

const isBlank = (body: Statement[]) =>
  body.every((statement) => statement.type === 'text' && !statement.text.trim());

class Parser {
  readonly #tokens: Token[];
  readonly #moveTo: (offset: number) => void;
  readonly #defined = new Map<string, Statement[]>();
  #position = 0;
  #variables = ['$'];
  #loops = 0;

  constructor(tokens: Token[], moveTo: (offset: number) => void) {
    this.#tokens = tokens;
    this.#moveTo = moveTo;
  }

  program(): Omit<Program, 'source'> {
    const main: Statement[] = [];
    while (this.#peek() !== END) {
      if (this.#takeAction('define')) {
        const name = this.#templateName();
        this.#expect('}}');
        this.#define(name);
      } else main.push(this.#statement());
    }
    return { main, defined: this.#defined };
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? END;
  }

  #next(): Token {
    const token = this.#tokens[this.#position++];
    if (token) this.#moveTo(token.offset);
    return token ?? END;
  }

  #sees(word: string, ahead = 0): boolean {
    const { type, text } = this.#peek(ahead);
    return type !== 'text' && text === word;
  }

  #take(word: string): boolean {
    return this.#sees(word) && Boolean(this.#next());
  }

  #expect(...words: string[]): void {
    for (const word of words) if (!this.#take(word)) throw unexpected(this.#next());
  }

  #seesAction(keyword: string): boolean {
    return this.#sees('{{') && this.#sees(keyword, 1);
  }

  #takeAction(keyword: string): boolean {
    return this.#seesAction(keyword) && this.#take('{{') && this.#take(keyword);
  }

  /** Reads up to an `else` or an `end`. */
  #body(): Statement[] {
    const body: Statement[] = [];
    while (!this.#seesAction('end') && !this.#seesAction('else'))
      body.push(nested(() => this.#statement()));
    return body;
  }

  #statement(): Statement {
    const token = this.#next();
    const { offset } = token;
    if (token.type === 'text') return { offset, type: 'text', text: token.text };
    if (token === END) throw unexpected(token);
    for (const type of ['if', 'with', 'range'] as const)
      if (this.#take(type)) return this.#control(type);
    for (const type of ['break', 'continue'] as const) {
      if (!this.#take(type)) continue;
      if (this.#loops === 0) throw new Error(`{{ ${type} }} is outside a range`);
      this.#expect('}}');
      return { offset, type };
    }
    if (this.#take('template')) {
      const name = this.#templateName();
      const pipeline = this.#take('}}') ? undefined : this.#pipeline('}}');
      return { offset, type: 'template', name, pipeline };
    }
    if (this.#take('block')) {
      const [name, pipeline] = [this.#templateName(), this.#pipeline('}}')];
      this.#define(name);
      return { offset, type: 'template', name, pipeline };
    }
    return { offset, type: 'print', pipeline: this.#pipeline('}}') };
  }

  #control(type: Control['type']): Statement {
    const { offset } = this.#peek();
    const [variables, loops] = [this.#variables.length, this.#loops];
    const pipeline = this.#pipeline('}}', type === 'range' ? 2 : 1);
    if (type === 'range') this.#loops++;
    const body = this.#body();
    this.#loops = loops;
    const otherwise = this.#otherwise(type);
    this.#variables.length = variables;
    return { offset, type, pipeline, body, otherwise };
  }

  #otherwise(type: Control['type']): Statement[] {
    let body: Statement[] = [];
    if (this.#takeAction('else')) {
      // An `else if` shares the `end` of its `if`.
      if (type !== 'range' && this.#take(type)) return [nested(() => this.#control(type))];
      this.#expect('}}');
      body = this.#body();
    }
    this.#expect('{{', 'end', '}}');
    return body;
  }

  #templateName(): string {
    const token = this.#next();
    if (token.type !== 'string') throw unexpected(token);
    return unquote(token.text);
  }

  #define(name: string): void {
    const outer = [this.#variables, this.#loops] as const;
    [this.#variables, this.#loops] = [['$'], 0];
    const body = this.#body();
    this.#expect('{{', 'end', '}}');
    [this.#variables, this.#loops] = outer;
    const earlier = this.#defined.get(name);
    if (!earlier || isBlank(earlier)) this.#defined.set(name, body);
    else if (!isBlank(body)) throw new Error(`the template "${name}" is defined twice`);
  }

  #pipeline(closer: string, mostVariables = 1): Pipeline {
    const { variables, assigns } = this.#declaration(mostVariables);
    this.#variables.push(...variables);
    const commands: Command[] = [];
    do {
      const command = this.#command(closer);
      if (commands.length > 0 && ['literal', 'dot'].includes(command[0].type))
        throw new Error('only a function can follow |');
      commands.push(command);
    } while (this.#take('|') && !this.#sees(closer));
    this.#expect(closer);
    return { variables, assigns, commands };
  }

  #declaration(mostVariables: number): Omit<Pipeline, 'commands'> {
    const variables: string[] = [];
    if (![':=', '=', ','].some((mark) => this.#sees(mark, 1))) return { variables, assigns: false };
    do {
      const token = this.#next();
      if (token.type !== 'variable') throw unexpected(token);
      variables.push(token.text);
    } while (variables.length < mostVariables && this.#take(','));
    const assigns = this.#take('=');
    if (!assigns) this.#expect(':=');
    return { variables, assigns };
  }

  #command(closer: string): Command {
    const command: Command = [this.#operand()];
    while (!this.#sees(closer) && !this.#sees('|')) {
      if (!this.#peek().followsSpace) throw unexpected(this.#next());
      command.push(this.#operand());
    }
    return command;
  }

  #operand(): Operand {
    const startsWithField = this.#peek().type === 'field';
    const names = startsWithField ? [this.#next().text.slice(1)] : [];
    const term: Operand = startsWithField ? { type: 'dot' } : this.#term();
    if (!startsWithField && ['literal', 'dot'].includes(term.type)) return term;
    while (this.#peek().type === 'field' && !this.#peek().followsSpace)
      names.push(this.#next().text.slice(1));
    return names.length > 0 ? { type: 'fields', of: term, names } : term;
  }

  #term(): Operand {
    const token = this.#next();
    const { type, text } = token;
    if (type === 'dot') return { type };
    if (type === 'string') return { type: 'literal', value: unquote(text) };
    if (type === 'number') return { type: 'literal', value: parseNumber(text) };
    if (type === 'character') return { type: 'literal', value: parseCharacter(text) };
    if (text === '(') return { type: 'pipeline', pipeline: nested(() => this.#pipeline(')')) };
    if (type === 'variable') {
      if (!this.#variables.includes(text)) throw new Error(`the variable ${text} is not defined`);
      return { type, name: text };
    }
    if (type !== 'name' || KEYWORD.test(text)) throw unexpected(token);
    const [value, definition] = [CONSTANTS.get(text), FUNCTIONS.get(text)];
    if (value !== undefined) return { type: 'literal', value };
    if (!definition)
      throw new MissingFunction(`it needs the function "${text}", which hostcaps lacks`);
    return { type: 'function', name: text, definition };
  }
}
