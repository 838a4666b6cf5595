import { keySet } from '../model/key-set.js';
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

export function nfdMapping(given: Partial<NfdSettings>): NfdMapping {
  const settings = { ...NFD_DEFAULTS, ...given };
  const mapOne = ({ name, state, error, facts }: Source): Source | [] => {
    const [prefixes, labels] = (Object.hasOwn(NFD_LABELS, name) && NFD_LABELS[name]) || [];
    if (!prefixes || !labels) return [];
    const keys = keySet([], prefixes.map(inDomain));
    const values = Object.entries(facts ? labels(facts as never, settings) : {});
    const { offers, unknown } = sortOut(values.map(([key, value]) => [inDomain(key), value]));
    return defineSource({
      name: `nfd:${name}`,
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
