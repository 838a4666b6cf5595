import { keySet, type KeySet } from '../model/key-set.js';
import { NFD_DOMAIN } from '../model/keys.js';
import { CONFIG_SOURCE, defineSource, type Source } from '../model/source.js';
import { NFD_FEATURES_SOURCE } from '../probes/features.js';
import { sortOut } from '../probes/labels.js';
import { NFD_DEFAULTS, NFD_LABELS, NFD_READS, type NfdSettings } from './labels.js';

export interface NfdMapping {
  /** The probes and facts that it needs. */
  reads: readonly string[];
  /** A source nfd:NAME for each probe NAME, in the same state. */
  map(probed: readonly Source[]): Source[];
}

const inDomain = (name: string) => `${NFD_DOMAIN}/${name}`;

const sourceOf = (probe: string) => `nfd:${probe}`;

/** The keys that each of NFD mode's sources can give, by the source's name. */
export const NFD_SOURCE_KEYS: ReadonlyMap<string, KeySet> = new Map(
  Object.entries(NFD_LABELS).map(([probe, [prefixes]]) => [
    sourceOf(probe),
    keySet([], prefixes.map(inDomain)),
  ]),
);

export function nfdMapping(given: Partial<NfdSettings>): NfdMapping {
  const settings = { ...NFD_DEFAULTS, ...given };
  const mapOne = ({ name, state, error, facts }: Source): Source | [] => {
    const keys = NFD_SOURCE_KEYS.get(sourceOf(name));
    const labels = keys && NFD_LABELS[name]?.[1];
    if (!keys || !labels) return [];
    const values = Object.entries(facts ? labels(facts as never, settings) : {});
    const { offers, unknown } = sortOut(values.map(([key, value]) => [inDomain(key), value]));
    return defineSource({
      name: sourceOf(name),
      kind: 'probe',
      parent: CONFIG_SOURCE,
      keys,
      builtIn: keys,
      // The probe is already reported as failed, so this source raises no second warning.
      state: state === 'failed' ? 'unavailable' : state,
      error: error && `it follows ${name}`,
      offers,
      ...(state === 'ok' && { unknown }),
      accountOf: () => ({ evidence: [`NFD's name for a fact of the source ${name}`] }),
    });
  };
  return {
    reads: [
      ...Object.keys(NFD_LABELS),
      NFD_FEATURES_SOURCE,
      ...Object.values(NFD_READS).flat(),
      ...settings.kernelOptions.map((name) => `kconfig.options.${name}`),
    ],
    map: (probed) => probed.flatMap(mapOne),
  };
}
