import type { SourceSettings } from '../agent/sources.js';
import { loadConfig } from '../config/config.js';
import { PROBES } from '../probes/list.js';
import type { Options } from './options.js';

/** The config file, with the flags laid over it. */
export async function loadSettings(options: Options): Promise<SourceSettings> {
  const config = await loadConfig(
    options.config,
    PROBES.map(({ name }) => name),
  );
  const disabledProbes = config.disabledProbes.filter(
    (name) => name !== 'cloud' || options.cloud === 'auto',
  );
  if (options.cloud === 'none') disabledProbes.push('cloud');
  return {
    config: { ...config, disabledProbes },
    host: {
      root: options.hostRoot,
      inPod: Boolean(process.env.KUBERNETES_SERVICE_HOST),
      metadataUrl: options.metadataUrl,
    },
    probes: { cloud: options.cloud, criSocket: options.criSocket, environment: process.env },
    wantedFacts: [],
  };
}
