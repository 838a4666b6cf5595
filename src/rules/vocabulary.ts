import { NFD_FEATURES_SOURCE } from '../probes/features.js';
import { PROBES } from '../probes/list.js';
import type { FactDocs } from '../probes/probe.js';

/** What `sysctl[...]` and `pathExists(...)` look in. */
export const SYSCTLS = { source: 'sysctl', name: 'values' };
export const PATHS = { source: 'paths', name: 'found' };

export const NODE_FACTS: FactDocs = {
  name: ['string', "The Node's name"],
  labels: [
    'map',
    'The labels that others have set, and those from probes, files, the config and earlier rules',
  ],
  ephemeralStorageBytes: ['int', "The Node's ephemeral storage capacity"],
};

/** A name in CEL can have no hyphen. */
export function nameInRules(source: string): string {
  return source === NFD_FEATURES_SOURCE ? 'nfdFeatures' : source;
}

/** How a rule asks for a fact, or for one entry of it. */
export function asWritten(source: string, name: string, key?: string): string {
  const index = key === undefined ? '' : `[${JSON.stringify(key)}]`;
  if (source === PATHS.source) return `pathExists(${JSON.stringify(key)})`;
  return source === SYSCTLS.source ? source + index : `${nameInRules(source)}.${name}${index}`;
}

/** The sources that a rule may read, and their facts. */
export function vocabulary(earlierRules: readonly string[]): Map<string, FactDocs> {
  return new Map([
    ...PROBES.map(({ name, facts }) => [name, facts as FactDocs] as const),
    ['node', NODE_FACTS],
    [
      'rules',
      Object.fromEntries(
        earlierRules.map((name) => [name, ['bool', 'Whether it matched'] as const]),
      ),
    ],
  ]);
}
