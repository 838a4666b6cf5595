import chartSchema from '../../../../daemonset/chart/values.schema.json' with { type: 'json' };
import { isMapping, valueAt } from '../../../config/problem.js';
import { nearest } from '../../../model/nearest.js';

export type FileKind = 'config' | 'values' | 'manifest';

const VALUES_KEYS = Object.keys(chartSchema.properties);
const CONFIG_KEYS = Object.keys(chartSchema.properties.config.properties);
const MAX_COMPARED_KEYS = 50;

/** Each top-level key counts for the kind that has the nearest one, so a misspelling does not mislead. */
export function kindOf(document: unknown): FileKind {
  const has = (key: string) => Boolean(valueAt(document, [key]));
  if (has('kind') && ['apiVersion', 'metadata', 'items'].some(has)) return 'manifest';
  const keys = Object.keys(isMapping(document) ? document : {}).slice(0, MAX_COMPARED_KEYS);
  const ofValues = keys.filter((key) =>
    VALUES_KEYS.includes(nearest(key, [...CONFIG_KEYS, ...VALUES_KEYS]) ?? ''),
  );
  return keys.includes('config') || ofValues.length > keys.length / 2 ? 'values' : 'config';
}
