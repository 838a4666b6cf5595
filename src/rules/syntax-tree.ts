// Reading and building the nodes of a parsed CEL expression.
import type { parse } from '@bufbuild/cel';

export type Expr = NonNullable<ReturnType<typeof parse>['expr']>;
export type Loop = Extract<Expr['exprKind'], { case: 'comprehensionExpr' }>['value'];

const NO_VARIABLE = '@none';

export function textOf(expr: Expr | undefined): string | undefined {
  const given = expr?.exprKind.case === 'constExpr' && expr.exprKind.value.constantKind;
  return given && given.case === 'stringValue' ? given.value : undefined;
}

export function nameOf(expr: Expr | undefined): string | undefined {
  return expr?.exprKind.case === 'identExpr' ? expr.exprKind.value.name : undefined;
}

export function isName(expr: Expr | undefined, name: string): boolean {
  return nameOf(expr) === name;
}

/** The operands of a call to this function or operator, its target first. */
export function operandsOf(expr: Expr | undefined, name: string): Expr[] | undefined {
  if (expr?.exprKind.case !== 'callExpr') return undefined;
  const { function: called, target, args } = expr.exprKind.value;
  if (called !== name) return undefined;
  return target ? [target, ...args] : args;
}

export function isMethodCall({ exprKind: { case: kind, value } }: Expr): boolean {
  return kind === 'callExpr' && value.target !== undefined;
}

export function childrenOf({ exprKind: { case: kind, value } }: Expr): Expr[] {
  const children = (): (Expr | undefined)[] => {
    switch (kind) {
      case 'selectExpr':
        return [value.operand];
      case 'callExpr':
        return [value.target, ...value.args];
      case 'listExpr':
        return value.elements;
      case 'structExpr':
        return value.entries.flatMap(({ keyKind, value: item }) => [
          keyKind.case === 'mapKey' ? keyKind.value : undefined,
          item,
        ]);
      case 'comprehensionExpr':
        return [value.iterRange, value.accuInit, value.loopCondition, value.loopStep, value.result];
      default:
        return [];
    }
  };
  return children().filter((child) => child !== undefined);
}

export function sizeOf(expr: Expr): number {
  return childrenOf(expr).reduce((sum, child) => sum + sizeOf(child), 1);
}

/** A call, in which plain text and numbers stand for constants. */
export function call(name: string, ...operands: (Expr | string | number)[]): Expr {
  const args = operands.map((operand) =>
    typeof operand === 'object' ? operand : constant(operand),
  );
  return node({
    case: 'callExpr',
    value: { $typeName: 'cel.expr.Expr.Call', function: name, args },
  });
}

export function list(...elements: Expr[]): Expr {
  return node({
    case: 'listExpr',
    value: { $typeName: 'cel.expr.Expr.CreateList', elements, optionalIndices: [] },
  });
}

/** Gives a value a name within the body. In CEL that is a loop over nothing. */
export function bind(name: string, value: Expr, body: Expr): Expr {
  return node({
    case: 'comprehensionExpr',
    value: {
      $typeName: 'cel.expr.Expr.Comprehension',
      iterVar: NO_VARIABLE,
      iterVar2: '',
      iterRange: list(),
      accuVar: name,
      accuInit: value,
      loopCondition: list(),
      loopStep: list(),
      result: body,
    },
  });
}

export function isBind({ iterVar }: Loop): boolean {
  return iterVar === NO_VARIABLE;
}

/** The step of `map` and `filter` is `result + [item]`, perhaps behind a test. */
export function appendedItem({ loopStep, accuVar }: Loop) {
  const [test, step = loopStep] = operandsOf(loopStep, '_?_:_') ?? [];
  const [result, added] = operandsOf(step, '_+_') ?? [];
  const [item] = added?.exprKind.case === 'listExpr' ? added.exprKind.value.elements : [];
  return step && item && isName(result, accuVar) ? { test, step, item } : undefined;
}

export function isBoolean(expr: Expr, value: boolean): boolean {
  const given = expr.exprKind.case === 'constExpr' && expr.exprKind.value.constantKind;
  return given && given.case === 'boolValue' && given.value === value;
}

export function variable(name: string): Expr {
  return node({ case: 'identExpr', value: { $typeName: 'cel.expr.Expr.Ident', name } });
}

function constant(value: string | number): Expr {
  const constantKind =
    typeof value === 'string'
      ? ({ case: 'stringValue', value } as const)
      : ({ case: 'doubleValue', value } as const);
  return node({ case: 'constExpr', value: { $typeName: 'cel.expr.Constant', constantKind } });
}

function node(exprKind: Expr['exprKind']): Expr {
  return { $typeName: 'cel.expr.Expr', id: 0n, exprKind };
}
