// Follows each fact through an expression, to find what must be probed and which names are wrong.
import { nearest } from '../model/nearest.js';
import { messageOf } from '../model/errors.js';
import { requireHostPath } from '../probes/paths.js';
import type { FactDocs } from '../probes/probe.js';
import { sysctlFile } from '../probes/sysctl.js';
import { Findings, type Analysis, type Read } from './findings.js';
import { FUNCTION_NAMES, whyNotOffered } from './library/names.js';
import type { ParsedText } from './parse.js';
import { anyOf, itemOf, joined, shallowResult, type Place, type Shape } from './shape.js';
import {
  appendedItem,
  childrenOf,
  isBind,
  isMethodCall,
  isName,
  operandsOf,
  textOf,
  type Expr,
  type Loop,
} from './syntax-tree.js';
import { nameInRules, PATHS, SYSCTLS } from './vocabulary.js';

type Scope = ReadonlyMap<string, Shape>;

const TYPE_NAMES = new Set('int uint double bool string bytes list map type null_type'.split(' '));
const ONLY_BY_NAME =
  'sysctl can only be asked for a full name, as in sysctl["net.ipv4.ip_forward"]';
const ACCESSES = ['@at', '@maybe', '@has', '@in'];

/** For a tree whose macros are expanded. It throws at the first name that does not exist. */
export function analyse(parsed: ParsedText, sources: ReadonlyMap<string, FactDocs>): Analysis {
  return new Analyser(parsed, sources).run();
}

class Analyser {
  readonly #found = new Findings();
  readonly #parsed: ParsedText;
  readonly #sources: ReadonlyMap<string, FactDocs>;

  constructor(parsed: ParsedText, sources: ReadonlyMap<string, FactDocs>) {
    this.#parsed = parsed;
    this.#sources = sources;
  }

  run(): Analysis {
    this.#found.useWhole(this.#value(this.#parsed.tree, new Map()));
    return this.#found.finish();
  }

  /** For a node that must give a value, which a source by itself does not. */
  #value(expr: Expr | undefined, scope: Scope): Shape {
    if (!expr) return {};
    const shape = this.#visit(expr, scope);
    if (shape.place?.path === `${SYSCTLS.source}.${SYSCTLS.name}`)
      throw this.#parsed.errorAt(expr, ONLY_BY_NAME);
    if (shape.place?.kind !== 'source') return shape;
    this.#found.reads.set(expr, { source: shape.place.path });
    this.#found.useWhole(shape);
    return {};
  }

  #visit(expr: Expr, scope: Scope): Shape {
    const { case: kind, value } = expr.exprKind;
    if (kind === 'identExpr') return scope.get(value.name) ?? this.#global(expr, value.name, scope);
    if (kind === 'callExpr') return this.#call(expr, value.function, scope);
    if (kind === 'comprehensionExpr') return this.#loop(value, scope);
    const parts = childrenOf(expr).map((part) => this.#value(part, scope));
    if (kind === 'listExpr') return this.#listOf(this.#either(parts));
    for (const part of parts) this.#found.useWhole(part);
    if (kind === 'structExpr')
      return { keys: anyOf(parts.filter((_, at) => at % 2 === 0).map(({ texts }) => texts)) };
    const text = textOf(expr);
    if (text !== undefined) this.#found.literals.add(text);
    return { texts: text === undefined ? undefined : [text] };
  }

  #global(expr: Expr, name: string, scope: Scope): Shape {
    if (TYPE_NAMES.has(name)) return {};
    const known = [...this.#sources.keys()].filter((source) => source !== PATHS.source);
    const source = known.find((each) => nameInRules(each) === name);
    if (!source) {
      const names = [...scope.keys(), ...known.map(nameInRules)];
      throw this.#unknown(expr, 'name', name, names);
    }
    this.#found.paths.add(source);
    if (source !== SYSCTLS.source)
      return { place: { path: source, kind: 'source', fields: this.#sources.get(source) } };
    this.#found.reads.set(expr, SYSCTLS);
    return { place: { path: `${source}.${SYSCTLS.name}`, kind: 'map' } };
  }

  #call(expr: Expr, name: string, scope: Scope): Shape {
    const operands = childrenOf(expr);
    const [a, b] = name === '@in' ? operands.toReversed() : operands;
    if (a && b && ACCESSES.includes(name)) return this.#access(expr, name, a, b, scope);
    // Operators start with punctuation.
    if (/^[a-z]/i.test(name) && !FUNCTION_NAMES.includes(name))
      throw this.#unknown(expr, 'function', name, FUNCTION_NAMES);

    const shapes = operands.map((operand) => this.#value(operand, scope));
    const [first = {}, ...rest] = shapes;
    if (name === 'pathExists') {
      if (!a || b || isMethodCall(expr))
        throw this.#parsed.errorAt(expr, 'pathExists takes one path, as in pathExists("/opt")');
      this.#nameEntries(expr, { ...PATHS, key: a }, first.texts, 'the path', requireHostPath);
      return {};
    }
    if (name === '_?_:_') return this.#either(rest);
    if (name === '_+_') {
      const { place, items } = this.#either(shapes);
      return { place, items, texts: joined(first.texts, rest[0]?.texts) };
    }
    const resultOf = shallowResult(name);
    for (const shape of resultOf ? rest : shapes) this.#found.useWhole(shape);
    return resultOf?.(first) ?? {};
  }

  #access(expr: Expr, form: string, container: Expr, key: Expr, scope: Scope): Shape {
    const fixed = textOf(key);
    const takesFact = fixed !== undefined && form !== '@in';
    // Only a source whose fact is written out, and `sysctl`, need not be values.
    const outer =
      takesFact || isName(container, SYSCTLS.source)
        ? this.#visit(container, scope)
        : this.#value(container, scope);
    const keyShape = fixed === undefined ? this.#value(key, scope) : { texts: [fixed] };
    const [{ place }, { texts }] = [outer, keyShape];
    const takesValue = form === '@at' || form === '@maybe';
    this.#found.useWhole(keyShape);

    if (!place) {
      if (takesValue) this.#found.takeFromUnknown(texts);
      return takesValue ? itemOf(outer) : {};
    }
    if (place.kind === 'map') return this.#entry(expr, place, container, key, texts, takesValue);
    if (place.kind === 'list') {
      if (form === '@in') this.#found.useWhole(outer);
      return takesValue ? itemOf(outer) : {};
    }
    if (takesFact) return this.#field(expr, place, fixed);
    if (takesValue) {
      this.#found.useWhole(outer);
      this.#found.takeFromUnknown(texts);
    }
    return {};
  }

  #field(expr: Expr, { path: parent, kind, fields = {} }: Place, name: string): Shape {
    const [type, , inner] = (Object.hasOwn(fields, name) && fields[name]) || [];
    if (!type) {
      const what = parent === 'rules' ? 'earlier rule' : 'fact';
      throw this.#unknown(expr, what, name, Object.keys(fields));
    }
    const path = `${parent}.${name}`;
    this.#found.paths.add(path);
    if (kind === 'source') this.#found.reads.set(expr, { source: parent, name });
    if (inner) return { place: { path, kind: 'list', fields: inner } };
    return type === 'map' ? { place: { path, kind: 'map' } } : {};
  }

  #entry(
    expr: Expr,
    place: Place,
    container: Expr,
    key: Expr,
    texts: string[] | undefined,
    takesValue: boolean,
  ): Shape {
    const fact = operandsOf(container, '@maybe') ? undefined : this.#found.reads.get(container);
    // sysctl.net.ipv4.ip_forward would look for a sysctl called net.
    if (fact?.source === SYSCTLS.source && texts?.some((text) => /^\w+$/.test(text)))
      throw this.#parsed.errorAt(expr, ONLY_BY_NAME);
    if (fact?.source === SYSCTLS.source)
      this.#nameEntries(expr, { ...fact, key }, texts, "a sysctl's name", sysctlFile);
    else if (fact?.source === 'node') this.#found.reads.set(expr, { ...fact, key });
    else if (takesValue && !texts) this.#found.useWhole({ place });
    // A report holds only the kernel options that are named, and a test for one names it.
    else if (takesValue || (texts && fact?.source === 'kconfig')) {
      for (const text of texts ?? []) this.#found.paths.add(`${place.path}.${text}`);
      if (fact) this.#found.reads.set(expr, { ...fact, key });
    }
    return {};
  }

  /** For what is probed only by name, so that the names must be known before the rule runs. */
  #nameEntries(
    expr: Expr,
    read: Read,
    texts: string[] | undefined,
    what: string,
    check: (text: string) => unknown,
  ): void {
    try {
      if (!texts)
        throw new Error(`${what} must be written out, or come from a list that is written out`);
      for (const text of texts) check(text);
    } catch (error) {
      throw this.#parsed.errorAt(expr, messageOf(error));
    }
    this.#found.reads.set(expr, read);
    this.#found.paths.add(read.source);
    for (const text of texts) this.#found.paths.add(`${read.source}.${read.name}.${text}`);
  }

  #loop(loop: Loop, scope: Scope): Shape {
    if (isBind(loop))
      return this.#value(
        loop.result,
        new Map(scope).set(loop.accuVar, this.#value(loop.accuInit, scope)),
      );
    const range = this.#value(loop.iterRange, scope);
    const item = range.keys ? { texts: range.keys } : itemOf(range);
    const inner = new Map(scope).set(loop.iterVar, item).set(loop.accuVar, {});
    const appended = appendedItem(loop);
    this.#found.useWhole(this.#value(appended ? appended.test : loop.loopStep, inner));
    return appended ? this.#listOf(this.#value(appended.item, inner)) : {};
  }

  #listOf({ place, texts }: Shape): Shape {
    if (place?.kind === 'item') return { place: { ...place, kind: 'list' } };
    this.#found.useWhole({ place });
    return { items: texts };
  }

  /** For a value that is one of several. */
  #either(shapes: Shape[]): Shape {
    const [first] = shapes.map(({ place }) => place);
    if (
      first &&
      shapes.every(({ place }) => place?.path === first.path && place.kind === first.kind)
    )
      return { place: first };
    for (const shape of shapes) this.#found.useWhole(shape);
    return {
      texts: anyOf(shapes.map(({ texts }) => texts)),
      items: anyOf(shapes.map(({ items }) => items)),
    };
  }

  #unknown(expr: Expr, what: string, name: string, known: readonly string[]): Error {
    const written = known.filter((each) => !each.startsWith('@'));
    const hint = written.length > 0 ? `; did you mean ${nearest(name, written)}?` : '';
    // A mistyped variable or rule may be called `path` or `check`, as these libraries' functions are.
    const lacking =
      what === 'function' || (what === 'name' && name === 'authorizer')
        ? whyNotOffered(name)
        : undefined;
    return this.#parsed.errorAt(expr, lacking ?? `unknown ${what} "${name}"${hint}`);
  }
}
