import * as v from 'valibot';
import { messageOf } from '../model/errors.js';
import type { Config } from './config.js';
import { problemAt, type Path, type Problem } from './problem.js';
import { placedRules, ruleProblems } from './rule-problems.js';
import { configSchema, MAX_RULES } from './schema.js';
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
      problems: [...problems, ...(await ruleProblems(placedRules(result.output, problems)))],
    };
  }
  const { probes, nfd, pools = [], require = [], ...rest } = result.output;
  const rules = placedRules(result.output, []);
  const repeated = pools.findIndex(
    ({ name }, index) => pools.findIndex((pool) => pool.name === name) < index,
  );
  if (repeated >= 0)
    return {
      problems: [problemAt(['pools', repeated, 'name'], 'an earlier pool has the same name')],
    };
  if (rules.length > MAX_RULES)
    return { problems: [problemAt(['pools'], `there are more than ${MAX_RULES} rules in all`)] };
  const settings = {
    ...rest,
    disabledProbes: disabledBy(probes),
    require: require.flat(),
    pools: pools.map((pool) => ({
      name: pool.name,
      selector: pool.selector,
      labels: pool.labels ?? new Map<string, string>(),
      require: pool.require?.flat() ?? [],
      disabledProbes: disabledBy(pool.probes),
    })),
    ...(nfd?.labels && { nfd: (await import('../nfd/mapping.js')).nfdMapping(nfd) }),
    ...(nfd?.objects && {
      nfdObjects: (await import('../nfd/objects/objects.js')).nfdObjects(nfd),
    }),
  };
  // CEL is large, so it loads only for a config that uses it.
  if (rules.length === 0) return { settings: { ...settings, rules: [] } };
  const { compileRules } = await import('../rules/compile.js');
  try {
    return { settings: { ...settings, rules: compileRules(rules.map(({ text }) => text)) } };
  } catch (error) {
    const problems = await ruleProblems(rules);
    return { problems: problems.length > 0 ? problems : [problemAt(['rules'], messageOf(error))] };
  }
}

/** GPUs are found among the PCI devices, so their labels go with those. */
function disabledBy({ disable = [] }: { disable?: string[] } = {}): string[] {
  return disable.includes('pci') ? [...disable, 'gpu'] : disable;
}
