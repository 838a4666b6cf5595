// Checks a Helm values file against the chart's schema, and its config as Helm would pass it on.
import { Ajv, type ErrorObject } from 'ajv';
import { dump } from 'js-yaml';
import chartSchema from '../../../../daemonset/chart/values.schema.json' with { type: 'json' };
import { unknownKey } from '../../../config/fields.js';
import { isMapping, problemAt, valueAt, type Path } from '../../../config/problem.js';
import { readWithLines } from '../../../config/yaml-lines.js';
import { AS_HELM_READS } from '../../../config/yaml-types.js';
import { readYaml } from '../../../config/yaml.js';
import { readConfig, remarksOn } from './config.js';
import { locate, type Finding, type Remark } from './finding.js';

export async function checkValues(text: string): Promise<Finding[]> {
  const documents = readYaml(text, { schema: AS_HELM_READS });
  const findings = readWithLines(text).map(async (typed, index) => {
    const values = withoutNulls(documents[index] ?? {}, chartSchema);
    const ofConfig = await configRemarks(valueAt(values, ['config']));
    // Where both object to a value, the agent's words are the more exact.
    const faulty = new Set(
      ofConfig.filter(({ severity }) => severity === 'error').map(({ path }) => path.join('.')),
    );
    return locate(typed, [
      ...schemaErrors(values, typed.value).filter(({ path }) => !faulty.has(path.join('.'))),
      ...ofConfig,
      ...alteredEntries(values, typed.value),
    ]);
  });
  return (await Promise.all(findings)).flat();
}

/** Null removes one of the chart's defaults. Those are the keys that its schema names outside `config`. */
function withoutNulls(value: unknown, schema: unknown): unknown {
  if (!isMapping(value) || !schema || schema === chartSchema.properties.config) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => {
      const its = valueAt(schema, ['properties', key]);
      return each === null && its ? [] : [[key, withoutNulls(each, its)]];
    }),
  );
}

/** The config file that the chart makes of `config`. */
export function configTextOf(config: unknown): string {
  return dump(config ?? {}, { lineWidth: -1 });
}

async function configRemarks(config: unknown): Promise<Remark[]> {
  if (config === undefined) return [];
  const remarks = await remarksOn(readConfig(configTextOf(config)).value);
  return remarks.map(({ path, message, ...rest }) => ({
    ...rest,
    path: ['config', ...path],
    message: `config${path.length > 0 ? '.' : ': '}${message}`,
  }));
}

function schemaErrors(values: unknown, typed: unknown): Remark[] {
  const ajv = new Ajv({ allErrors: true, verbose: true, strict: false, validateSchema: false });
  const check = ajv.compile(chartSchema);
  check(values);
  return (check.errors ?? [])
    .filter(({ schemaPath }) => !schemaPath.includes('/anyOf/'))
    .map((error) => {
      const path = pathOf(error, values);
      return { ...problemAt(path, causeOf(error, valueAt(typed, path))), severity: 'error' };
    });
}

function pathOf({ instancePath, params }: ErrorObject, values: unknown): Path {
  const path: (string | number)[] = [];
  for (const step of instancePath.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(valueAt(values, path)) ? Number(key) : key);
  }
  const key: unknown = params.additionalProperty ?? params.missingProperty;
  return typeof key === 'string' ? [...path, key] : path;
}

function causeOf({ keyword, params, parentSchema, data, message }: ErrorObject, typed: unknown) {
  if (keyword === 'additionalProperties')
    return unknownKey(
      String(params.additionalProperty),
      Object.keys(parentSchema?.properties as object),
    );
  if (keyword === 'enum') return `must be one of ${(params.allowedValues as string[]).join(', ')}`;
  const wantsText = keyword === 'type' && String(params.type).includes('string');
  if (wantsText && typeof typed === 'string') return needsQuotes(typed, data);
  if (data === null) return 'has no value';
  return keyword === 'type' ? `must be of type ${[params.type].flat().join(' or ')}` : `${message}`;
}

/** Entries that pass the chart's schema, but that Helm respells, as it turns yes into true. */
function alteredEntries(values: unknown, typed: unknown): Remark[] {
  const itemsAt = (path: Path) => {
    const items = valueAt(values, path);
    return (Array.isArray(items) ? items : []).map((_, index) => [...path, index]);
  };
  const maps: Path[] = [['config'], ...itemsAt(['config', 'pools'])].flatMap((settings) => [
    [...settings, 'labels'],
    ...itemsAt([...settings, 'rules']).flatMap((rule) => [
      [...rule, 'labels'],
      [...rule, 'annotations'],
      ...itemsAt([...rule, 'taints']),
    ]),
  ]);
  return maps.flatMap((path) => {
    const [map, typedMap] = [valueAt(values, path), valueAt(typed, path)];
    return Object.entries(isMapping(typedMap) ? typedMap : {}).flatMap(([key, text]) => {
      const value = valueAt(map, [key]);
      const isRespelt = typeof value === 'boolean' && text !== `${value}`;
      const cause =
        value === undefined
          ? 'Helm does not read this key as text; put it in quotes'
          : isRespelt && needsQuotes(String(text), value);
      return cause ? { ...problemAt([...path, key], cause), severity: 'warning' } : [];
    });
  });
}

function needsQuotes(text: string, value: unknown): string {
  const kind = value === null ? '' : `the ${typeof value} `;
  return `Helm reads ${text} as ${kind}${JSON.stringify(value)}; put it in quotes`;
}
