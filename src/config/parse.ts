import { FAILSAFE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import * as v from 'valibot';
import type { Config } from './config.js';
import { configSchema } from './schema.js';

// Every scalar stays the text that was typed: 1.10 is not 1.1, and true is a fine label value.
const YAML_OPTIONS = { schema: FAILSAFE_SCHEMA.withTags(mergeTag), maxDepth: 20, maxAliases: 100 };
const MAX_REPORTED_PROBLEMS = 10;

/** The settings that a YAML or JSON text gives. Throws with the path of each problem. */
export async function parseConfig(text: string): Promise<Partial<Config>> {
  const document = parseYaml(text);
  if (document === undefined) return { isEmpty: true };
  const result = v.safeParse(configSchema, document);
  if (!result.success)
    throw new Error(result.issues.slice(0, MAX_REPORTED_PROBLEMS).map(describe).join('; '));
  const { probes, nfd, rules = [], require = [], ...rest } = result.output;
  return {
    ...rest,
    disabledProbes: probes?.disable ?? [],
    require: require.flat(),
    ...(nfd?.labels && { nfd: (await import('../nfd/mapping.js')).nfdMapping(nfd) }),
    // CEL is large, so it loads only for a config that uses it.
    rules: rules.length > 0 ? (await import('../rules/compile.js')).compileRules(rules) : [],
  };
}

function parseYaml(text: string): unknown {
  let documents: unknown[];
  try {
    documents = loadAll(text, YAML_OPTIONS).filter(Boolean);
  } catch (error) {
    if (!(error instanceof YAMLException) || !error.mark) throw error;
    const { line, column } = error.mark;
    throw new Error(`line ${line + 1}, column ${column + 1}: ${error.reason}`, { cause: error });
  }
  if (documents.length > 1) throw new Error('holds several YAML documents; keep one');
  return documents[0];
}

function describe(issue: v.BaseIssue<unknown>): string {
  const path = issue.path?.map(({ key }) =>
    typeof key === 'number' ? `[${key}]` : `.${String(key)}`,
  );
  return path ? `${path.join('').slice(1)}: ${issue.message}` : issue.message;
}
