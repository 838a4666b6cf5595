// Expands the syntax that Kubernetes has and the library lacks, into loops and calls that it knows.
import { parse } from '@bufbuild/cel';
import type { ParsedText } from './parse.js';
import {
  bind,
  call,
  childrenOf,
  isName,
  list,
  nameOf,
  operandsOf,
  variable,
  type Expr,
} from './syntax-tree.js';

/** Each variable in scope, and what stands for it if that is something else. */
type Scope = ReadonlyMap<string, (() => Expr) | undefined>;

const MISPLACED = 'a ? cannot stand here';
/** A function such as `sets.contains` is parsed as a method of one of these. */
const NAMESPACES = ['optional', 'sets', 'lists', 'strings'];

/** Each takes the keys to loop over, the name of the key, and the arguments after both variables. */
const OF_TWO_VARIABLES: Record<string, (keys: Expr, key: string, args: Expr[]) => Expr> = {
  'all/3': (keys, key, args) => loop('all', keys, key, ...args),
  'exists/3': (keys, key, args) => loop('exists', keys, key, ...args),
  'existsOne/3': (keys, key, args) => loop('exists_one', keys, key, ...args),
  'exists_one/3': (keys, key, args) => loop('exists_one', keys, key, ...args),
  'transformList/3': transformList,
  'transformList/4': transformList,
  'transformMap/3': transformMap,
  'transformMap/4': transformMap,
  'transformMapEntry/3': transformMapEntry,
  'transformMapEntry/4': transformMapEntry,
};

export const MACRO_NAMES = [
  ...Object.keys(OF_TWO_VARIABLES).map((key) => key.slice(0, -'/3'.length)),
  ...'has map filter sortBy optMap optFlatMap or orValue pathExists'.split(' '),
];

/**
 * Changes the tree in place. Afterwards every access is a call: `@at` for `a.b` and `a[b]`, `@maybe`
 * for their optional forms, and `@has` for `has(a.b)`.
 */
export function expandMacros({ tree, mark, errorAt }: ParsedText): void {
  let count = 0;
  // No rule can write a name that starts with @.
  const freshName = () => `@${count++}`;
  const behindMark = (expr: Expr | undefined) => {
    const [test, , marked] = operandsOf(expr, '_?_:_') ?? [];
    return isName(test, mark) ? marked : undefined;
  };

  const expand = (expr: Expr, scope: Scope): Expr => {
    expr.exprKind = (expansionOf(expr, scope) ?? expr).exprKind;
    return expr;
  };

  const expansionOf = (expr: Expr, scope: Scope): Expr | undefined => {
    const { case: kind, value } = expr.exprKind;
    const inScope = (part: Expr) => expand(part, scope);
    if (kind === 'identExpr') {
      if (value.name === mark) throw errorAt(expr, MISPLACED);
      return scope.get(value.name)?.();
    }
    if (kind === 'selectExpr' && value.operand) {
      if (value.field === mark) throw errorAt(expr, MISPLACED);
      const { case: inner, value: before } = value.operand.exprKind;
      if (inner !== 'selectExpr' || before.field !== mark || !before.operand)
        return call(value.testOnly ? '@has' : '@at', inScope(value.operand), value.field);
      if (value.testOnly) throw errorAt(expr, 'has() takes no ? before its last field');
      return call('@maybe', inScope(before.operand), value.field);
    }
    if (kind === 'comprehensionExpr') {
      const inner = new Map(scope).set(value.iterVar, undefined);
      for (const part of childrenOf(expr)) expand(part, part === value.iterRange ? scope : inner);
      return undefined;
    }
    if (kind === 'listExpr' && value.elements.some(behindMark))
      return call('optional.unwrap', list(...value.elements.map(asOptional).map(inScope)));
    if (kind === 'structExpr') {
      for (const entry of value.entries) {
        const key = entry.keyKind.case === 'mapKey' && behindMark(entry.keyKind.value);
        if (key) [entry.keyKind, entry.optionalEntry] = [{ case: 'mapKey', value: key }, true];
      }
    }
    const expanded = kind === 'callExpr' ? expansionOfCall(expr, scope) : undefined;
    if (!expanded) for (const part of childrenOf(expr)) inScope(part);
    return expanded;
  };

  const asOptional = (item: Expr) => behindMark(item) ?? call('optional.of', item);

  const expansionOfCall = (expr: Expr, scope: Scope): Expr | undefined => {
    if (expr.exprKind.case !== 'callExpr') return undefined;
    const { function: name, target, args } = expr.exprKind.value;
    const [first, second] = args;
    const inScope = (part: Expr) => expand(part, scope);
    const variableIn = (part: Expr | undefined) => {
      const found = nameOf(part);
      if (found === undefined) throw errorAt(expr, `${name} must start with a variable's name`);
      return found;
    };
    const withVariable = (body: Expr) =>
      expand(body, new Map(scope).set(variableIn(first), undefined));

    if (name === '_[_]' && first && second) {
      const key = behindMark(second);
      return call(key ? '@maybe' : '@at', inScope(first), inScope(key ?? second));
    }
    if (!target) return undefined;
    const namespace = NAMESPACES.find((each) => isName(target, each) && !scope.has(each));
    if (namespace) return call(`${namespace}.${name}`, ...args.map(inScope));

    const held = freshName();
    const holding = (body: Expr) => bind(held, inScope(target), body);
    const content = () => call('@value', variable(held));
    const ifPresent = (then: Expr, otherwise: Expr) =>
      holding(call('_?_:_', call('@hasValue', variable(held)), then, otherwise));
    const signature = `${name}/${args.length}`;

    if (first && signature === 'orValue/1') return ifPresent(content(), inScope(first));
    if (first && signature === 'or/1') return ifPresent(variable(held), inScope(first));
    if (second && (signature === 'optMap/2' || signature === 'optFlatMap/2')) {
      const body = withVariable(second);
      const result = name === 'optMap' ? call('optional.of', body) : body;
      return ifPresent(bind(variableIn(first), content(), result), call('optional.none'));
    }
    if (second && signature === 'sortBy/2') {
      const keys = loop('map', variable(held), variableIn(first), withVariable(second));
      return holding(call('@sortBy', variable(held), keys));
    }

    const build = Object.hasOwn(OF_TWO_VARIABLES, signature) && OF_TWO_VARIABLES[signature];
    if (!build) return undefined;
    const [keyName, valueName, key] = [variableIn(first), variableIn(second), freshName()];
    if (keyName === valueName) throw errorAt(expr, `${name} needs two different variables`);
    // The Node's labels are looked up one by one, since some label is nearly always unknown.
    const isLabels = !scope.has('node') && isNodeLabels(target);
    const item = () =>
      isLabels ? call('@label', variable(key)) : call('@at', variable(held), variable(key));
    const inner = new Map(scope).set(keyName, () => variable(key)).set(valueName, item);
    const rest = args.slice(2).map((part) => expand(part, inner));
    return isLabels
      ? build(inScope(target), key, rest)
      : holding(build(call('@keys', variable(held)), key, rest));
  };

  expand(tree, new Map());
}

function isNodeLabels({ exprKind: { case: kind, value } }: Expr): boolean {
  return kind === 'selectExpr' && value.field === 'labels' && isName(value.operand, 'node');
}

function transformList(keys: Expr, key: string, args: Expr[]): Expr {
  return loop('map', keys, key, ...args);
}

function transformMap(keys: Expr, key: string, args: Expr[]): Expr {
  const pair = list(variable(key), ...args.slice(-1));
  return call('@fromPairs', loop('map', keys, key, ...args.slice(0, -1), pair));
}

function transformMapEntry(keys: Expr, key: string, args: Expr[]): Expr {
  return call('@merge', loop('map', keys, key, ...args));
}

/** One of the library's own loops, as it would parse `range.macro(name, ...args)`. */
function loop(macro: string, range: Expr, name: string, ...args: Expr[]): Expr {
  const parts = [range, ...args];
  const { expr } = parse(`_0.${macro}(item, ${args.map((_, index) => `_${index + 1}`).join()})`);
  const fill = (node: Expr) => {
    const part = parts.find((_, index) => isName(node, `_${index}`));
    if (part) Object.assign(node, part);
    else for (const child of childrenOf(node)) fill(child);
  };
  fill(expr);
  if (expr.exprKind.case === 'comprehensionExpr') expr.exprKind.value.iterVar = name;
  return expr;
}
