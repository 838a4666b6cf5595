import { nearest } from '../model/nearest.js';
import type { FactDoc, FactDocs } from '../probes/probe.js';
import { childrenOf, operandsOf, textOf, type Expr, type Parsed } from './syntax-tree.js';

/** What we know of a value: a source, an object with these fields, or a list of such objects. */
type Shape = { source?: string; fields?: FactDocs; itemFields?: FactDocs };

export interface Analysis {
  /** Each node that reads a fact. With no name, it reads every fact of the source. */
  reads: Map<Expr, { source: string; name?: string }>;
  /** Each node that takes a documented field from an item of a list. */
  itemFields: Set<Expr>;
  /** Every string and field name in the expression. */
  words: Set<string>;
  /** The strings alone. */
  literals: Set<string>;
  /** The macro that each loop was written as, such as `exists`. */
  macros: Map<Expr, string>;
}

const TYPE_NAMES = new Set('int uint double bool string bytes list map type null_type'.split(' '));

/** Each source that is read, each of its facts that is, and each of their fields that is named. */
export function pathsIn(
  { reads, words }: Analysis,
  sources: ReadonlyMap<string, FactDocs>,
): string[] {
  return [...reads.values()].flatMap(({ source, name }) => {
    const docs = sources.get(source) ?? {};
    const facts = (name === undefined ? Object.keys(docs) : [name]).flatMap((fact) => [
      fact,
      ...Object.keys(docs[fact]?.[2] ?? {})
        .filter((field) => words.has(field))
        .map((field) => `${fact}.${field}`),
    ]);
    return [source, ...facts.map((path) => `${source}.${path}`)];
  });
}

/** Finds what an expression reads, and throws at the first name that does not exist. */
export function analyse(
  text: string,
  parsed: Parsed,
  sources: ReadonlyMap<string, FactDocs>,
  functions: readonly string[],
): Analysis {
  const found: Analysis = {
    reads: new Map(),
    itemFields: new Set(),
    words: new Set(),
    literals: new Set(),
    macros: new Map(),
  };

  const unknown = (expr: Expr, what: string, name: string, known: string[]) => {
    const before = text.slice(0, parsed.sourceInfo?.positions[String(expr.id)]).split('\n');
    const hint = known.length > 0 ? `; did you mean ${nearest(name, known)}?` : '';
    return new Error(
      `line ${before.length}, column ${(before.at(-1)?.length ?? 0) + 1}: unknown ${what} "${name}"${hint}`,
    );
  };

  const select = (expr: Expr, { source, fields }: Shape, name: string): Shape => {
    found.words.add(name);
    if (!fields) return {};
    const fact: FactDoc | undefined = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!fact)
      throw unknown(expr, source === 'rules' ? 'earlier rule' : 'fact', name, Object.keys(fields));
    if (source) found.reads.set(expr, { source, name });
    else found.itemFields.add(expr);
    return { itemFields: fact[2] };
  };

  /** For a value that is used whole. */
  const use = (expr: Expr | undefined, scope: ReadonlyMap<string, Shape>): Shape => {
    const { source, ...shape } = visit(expr, scope);
    if (expr && source) found.reads.set(expr, { source });
    return shape;
  };

  const visit = (expr: Expr | undefined, scope: ReadonlyMap<string, Shape>): Shape => {
    if (!expr) return {};
    const { case: kind, value } = expr.exprKind;
    switch (kind) {
      case 'identExpr': {
        const [local, fields] = [scope.get(value.name), sources.get(value.name)];
        if (!local && !fields && !TYPE_NAMES.has(value.name))
          throw unknown(expr, 'name', value.name, [...scope.keys(), ...sources.keys()]);
        return local ?? (fields ? { source: value.name, fields } : {});
      }
      case 'selectExpr':
        return select(expr, visit(value.operand, scope), value.field);
      case 'callExpr': {
        const [container, index] = operandsOf(expr, '_[_]') ?? [];
        const name = textOf(index);
        if (name !== undefined) return select(expr, visit(container, scope), name);
        // Operators have punctuation in their names.
        if (/^[a-z]\w*$/i.test(value.function) && !functions.includes(value.function))
          throw unknown(expr, 'function', value.function, [...functions]);
        const [first] = childrenOf(expr).map((operand) => use(operand, scope));
        return container ? { fields: first?.itemFields } : {};
      }
      case 'comprehensionExpr': {
        const { itemFields } = use(value.iterRange, scope);
        const inner = new Map(scope)
          .set(value.iterVar, { fields: itemFields })
          .set(value.accuVar, {});
        for (const part of [value.accuInit, value.loopCondition, value.loopStep, value.result])
          use(part, inner);
        const written = parsed.sourceInfo?.macroCalls[String(expr.id)]?.exprKind;
        const macro = written?.case === 'callExpr' ? written.value.function : '';
        found.macros.set(expr, macro);
        return macro === 'filter' ? { itemFields } : {};
      }
      default: {
        const literal = textOf(expr);
        if (literal !== undefined) {
          found.literals.add(literal);
          found.words.add(literal);
        }
        for (const child of childrenOf(expr)) use(child, scope);
        return {};
      }
    }
  };

  use(parsed.expr, new Map());
  return found;
}
