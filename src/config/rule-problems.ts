// Finds the rules of a config and of its pools, and places their mistakes in the document.
import type { RuleText } from '../rules/compile.js';
import { isMapping, placeOf, valueAt, type Path, type Problem } from './problem.js';

interface PlacedRule {
  path: Path;
  text: RuleText;
}

/** Fields that have problems are left out, so that a rule's other fields are still compiled. */
export function placedRules(config: unknown, problems: readonly Problem[]): PlacedRule[] {
  const faulty = new Set(
    problems.flatMap(({ path }) => path.map((_, end) => path.slice(0, end + 1).join('.'))),
  );
  const itemsAt = (path: Path): unknown[] => {
    const items = valueAt(config, path);
    const isRefused = problems.some((problem) => problem.path.join('.') === path.join('.'));
    return Array.isArray(items) && !isRefused ? items : [];
  };
  const rulesAt = (list: Path, pool?: string) =>
    itemsAt(list).map((rule, index) => {
      const path = [...list, index];
      const fields = Object.entries(isMapping(rule) ? rule : {}).filter(
        ([field]) => !faulty.has([...path, field].join('.')),
      );
      return { path, text: { name: `#${index}`, ...Object.fromEntries(fields), pool } };
    });
  return [
    ...rulesAt(['rules']),
    ...itemsAt(['pools']).flatMap((pool, index) =>
      rulesAt(['pools', index, 'rules'], String(valueAt(pool, ['name']))),
    ),
  ];
}

export async function ruleProblems(rules: readonly PlacedRule[]): Promise<Problem[]> {
  if (rules.length === 0) return [];
  const { mistakesIn } = await import('../rules/compile.js');
  return mistakesIn(rules.map(({ text }) => text)).map(({ index, path, expression, message }) => {
    const rule = rules[index] as PlacedRule;
    return {
      path: [...rule.path, ...path],
      message: `${placeOf(rule.path)} (${rule.text.name}): ${message}`,
      rest: restOf(expression, message),
    };
  });
}

/** The expression from the position that the message names. */
function restOf(expression: string | undefined, message: string): string | undefined {
  const [, line, column] = /: line (\d+), column (\d+)/.exec(message) ?? [];
  if (!line) return undefined;
  const lines = expression?.split('\n').slice(Number(line) - 1);
  return lines?.join('\n').slice(Number(column) - 1);
}
