import type { Config } from '../../config/config.js';
import { ConfigFile } from '../../config/file.js';
import type { ProbeSettings } from '../../probes/read-host.js';
import type { Options } from './options.js';

export interface Settings {
  configFile: ConfigFile;
  /** As the file gave it, and with the flags applied. */
  loaded: Config;
  config: Config;
  probing: ProbeSettings;
  /** As a flag or a variable gave it. */
  nodeName: string | undefined;
}

export async function loadSettings(options: Options): Promise<Settings> {
  const configFile = new ConfigFile(options.config);
  const { cloud, criSocket, featuresDir } = options;
  const loaded = await configFile.load();
  return {
    configFile,
    loaded,
    nodeName: options.nodeName,
    config: underFlags(loaded, options),
    probing: {
      host: {
        root: options.hostRoot,
        inPod: Boolean(process.env.KUBERNETES_SERVICE_HOST),
        metadataUrl: options.metadataUrl,
      },
      options: { cloud, criSocket, featuresDir, environment: process.env },
    },
  };
}

/** A flag beats the config file. */
export function underFlags(config: Config, { cloud }: Options): Config {
  const disabledProbes = config.disabledProbes.filter(
    (name) => name !== 'cloud' || cloud === 'auto',
  );
  return {
    ...config,
    disabledProbes: cloud === 'none' ? [...disabledProbes, 'cloud'] : disabledProbes,
  };
}
