// Turns each read of a fact, a label or a map into a call to one of the functions in lookups.ts. Those
// raise an error where there is no value, and CEL's && and || already treat errors as a third value.
import type { Read } from './findings.js';
import {
  appendedItem,
  call,
  childrenOf,
  isBind,
  isBoolean,
  isName,
  list,
  operandsOf,
  sizeOf,
  textOf,
  variable,
  type Expr,
  type Loop,
} from './syntax-tree.js';

/** Changes the tree in place. */
export function rewrite(root: Expr, reads: ReadonlyMap<Expr, Read>): void {
  const visit = (expr: Expr) => {
    const read = reads.get(expr);
    if (read) expr.exprKind = callFor(expr, read).exprKind;
    const { case: kind, value: loop } = expr.exprKind;
    if (kind === 'comprehensionExpr' && loop.iterRange && loop.loopStep && !isBind(loop)) {
      const range = reads.get(loop.iterRange);
      if (range?.source === 'node' && range.name === 'labels' && !range.key) loopOverLabels(loop);
      const { step, item } = appendedItem(loop) ?? {};
      if (step && item) step.exprKind = call('@append', variable(loop.accuVar), item).exprKind;
      loop.iterRange = call('@range', loop.iterRange, sizeOf(loop.loopStep));
    }
    for (const child of childrenOf(expr)) visit(child);
  };
  visit(root);
}

/** The library ignores the ? in `{?key: value}`. This is done last, since outputs.ts reads maps too. */
export function rewriteOptionalEntries(expr: Expr): void {
  for (const child of childrenOf(expr)) rewriteOptionalEntries(child);
  const { case: kind, value: map } = expr.exprKind;
  if (kind !== 'structExpr' || !map.entries.some(({ optionalEntry }) => optionalEntry)) return;
  const pairs = map.entries.flatMap(({ keyKind, value, optionalEntry }) =>
    keyKind.case === 'mapKey' && value
      ? list(keyKind.value, optionalEntry ? value : call('optional.of', value))
      : [],
  );
  expr.exprKind = call('@fromOptionalPairs', list(...pairs)).exprKind;
}

function callFor(expr: Expr, { source, name, key }: Read): Expr {
  if (name === undefined) return call('@facts', source);
  const isOptional = operandsOf(expr, '@maybe') !== undefined;
  const isTest = ['@has', '@in', 'pathExists'].some((form) => operandsOf(expr, form));
  if (key) {
    const ofValue = isOptional ? '@maybeEntry' : '@entry';
    return call(isTest ? '@hasEntry' : ofValue, source, name, key);
  }
  const fact = call(isTest ? '@hasFact' : '@fact', source, name);
  return isOptional ? call('optional.of', fact) : fact;
}

/**
 * Some label is nearly always unknown, so a loop may depend only on those that its test could pick.
 * It visits unknown labels too, and "" stands for any whose key is not known.
 */
function loopOverLabels(loop: Loop): void {
  const [ofExists, ofAll] = [operandsOf(loop.loopStep, '_||_'), operandsOf(loop.loopStep, '_&&_')];
  const step = ofExists ?? ofAll ?? operandsOf(loop.loopStep, '_?_:_');
  const position = ofExists || ofAll ? 1 : 0;
  const test = step?.[position];
  // A plain `map` uses every label, whatever its own expression is.
  if (!step || !test) return;

  const key = variable(loop.iterVar);
  // The loop of `all` picks out the labels that fail its test.
  const picks = ofAll ? call('!_', test) : test;
  // No key has a space, so a prefix with one is only made wider by this.
  const prefixes = (prefixesImpliedBy(picks, true, loop.iterVar) ?? ['']).join(' ');
  const surelyPicks = call(
    '_&&_',
    call('_||_', call('_==_', key, ''), picks),
    call('@isListed', prefixes, key),
  );
  step[position] = ofAll ? call('!_', surelyPicks) : surelyPicks;
  loop.iterRange = call('@labelKeys', prefixes);
}

/** The ways in which the key must start for the test to have this outcome, if its text shows that. */
function prefixesImpliedBy(test: Expr, outcome: boolean, key: string): string[] | undefined {
  const implied = (part: Expr, wanted = outcome) => prefixesImpliedBy(part, wanted, key);
  const anyOf = (ways: (string[] | undefined)[]) =>
    ways.every((way) => way !== undefined) ? ways.flat() : undefined;

  if (isBoolean(test, !outcome)) return [];
  const [negated] = operandsOf(test, '!_') ?? [];
  if (negated) return implied(negated, !outcome);
  const allHold = operandsOf(test, outcome ? '_&&_' : '_||_');
  if (allHold) return allHold.map((part) => implied(part)).find(Boolean);
  const oneHolds = operandsOf(test, outcome ? '_||_' : '_&&_');
  if (oneHolds) return anyOf(oneHolds.map((part) => implied(part)));
  const [choice, ifTrue, ifFalse] = operandsOf(test, '_?_:_') ?? [];
  if (choice && ifTrue && ifFalse)
    return anyOf([
      implied(ifTrue) ?? implied(choice, true),
      implied(ifFalse) ?? implied(choice, false),
    ]);

  const [subject, operand] =
    (outcome
      ? (operandsOf(test, 'startsWith') ?? operandsOf(test, '_==_'))
      : operandsOf(test, '_!=_')) ?? [];
  const text = isName(subject, key) ? textOf(operand) : undefined;
  return text === undefined ? undefined : [text];
}
