import * as v from 'valibot';
import { messageOf } from '../model/errors.js';
import type { RuleText } from '../rules/compile.js';
import type { Config } from './config.js';
import { isMapping, problemAt, valueAt, type Path, type Problem } from './problem.js';
import { configSchema } from './schema.js';
import { readYaml } from './yaml.js';

export const SEVERAL_DOCUMENTS = 'holds several YAML documents; keep one';
const MAX_REPORTED_PROBLEMS = 10;
/** Finding lines takes memory for each node, and the agent has little. `validate` has no such limit. */
const MAX_LOCATED_NODES = 25_000;

type Checked =
  | { settings: Partial<Config>; problems?: undefined }
  | { settings?: undefined; problems: Problem[] };

/** The settings that a YAML or JSON text gives. Throws with the line and path of each problem. */
export async function parseConfig(text: string): Promise<Partial<Config>> {
  let nodes = 0;
  const documents = readYaml(text, { onStep: (event) => (nodes += Number(event === 'open')) });
  if (documents.length === 0) return { isEmpty: true };
  if (documents.length > 1) throw new Error(SEVERAL_DOCUMENTS);
  const { settings, problems } = await checkConfig(documents[0]);
  if (settings) return settings;
  const [located] =
    nodes > MAX_LOCATED_NODES ? [] : (await import('./yaml-lines.js')).readWithLines(text);
  throw new Error(
    problems
      .slice(0, MAX_REPORTED_PROBLEMS)
      .map((problem) => (located ? `line ${located.lineOf(problem)}: ` : '') + problem.message)
      .join('; '),
  );
}

/** The settings that a document gives, or else all its problems. */
export async function checkConfig(document: unknown): Promise<Checked> {
  const result = v.safeParse(configSchema, document);
  if (!result.success) {
    const problems = result.issues.map(({ path = [], message }) =>
      problemAt(path.map(({ key }) => key) as Path, message),
    );
    return {
      problems: [...problems, ...(await ruleProblems(soundParts(result.output, problems)))],
    };
  }
  const { probes, nfd, rules = [], require = [], ...rest } = result.output;
  const settings = {
    ...rest,
    disabledProbes: probes?.disable ?? [],
    require: require.flat(),
    ...(nfd?.labels && { nfd: (await import('../nfd/mapping.js')).nfdMapping(nfd) }),
    ...(nfd?.objects && {
      nfdObjects: (await import('../nfd/objects/objects.js')).nfdObjects(nfd),
    }),
  };
  // CEL is large, so it loads only for a config that uses it.
  if (rules.length === 0) return { settings: { ...settings, rules: [] } };
  const { compileRules } = await import('../rules/compile.js');
  try {
    return { settings: { ...settings, rules: compileRules(rules) } };
  } catch (error) {
    const problems = await ruleProblems(rules);
    return { problems: problems.length > 0 ? problems : [problemAt(['rules'], messageOf(error))] };
  }
}

/** The rules without their fields that have problems, so that the other fields are still compiled. */
function soundParts(output: unknown, problems: readonly Problem[]): RuleText[] {
  const rules = valueAt(output, ['rules']);
  const faulty = new Set(problems.map(({ path }) => path.slice(0, 3).join('.')));
  if (!Array.isArray(rules) || faulty.has('rules')) return [];
  return rules.map((rule: unknown, index) => ({
    name: `#${index}`,
    ...Object.fromEntries(
      Object.entries(isMapping(rule) ? rule : {}).filter(
        ([field]) => !faulty.has(`rules.${index}.${field}`),
      ),
    ),
  }));
}

async function ruleProblems(rules: readonly RuleText[]): Promise<Problem[]> {
  if (rules.length === 0) return [];
  const { mistakesIn } = await import('../rules/compile.js');
  return mistakesIn(rules).map(({ index, path, expression, message }) => ({
    path: ['rules', index, ...path],
    message: `rules[${index}] (${rules[index]?.name}): ${message}`,
    rest: restOf(expression, message),
  }));
}

/** The expression from the position that the message names. */
function restOf(expression: string | undefined, message: string): string | undefined {
  const [, line, column] = /: line (\d+), column (\d+)/.exec(message) ?? [];
  if (!line) return undefined;
  const lines = expression?.split('\n').slice(Number(line) - 1);
  return lines?.join('\n').slice(Number(column) - 1);
}
