import type { Config } from '../../config/config.js';
import { ConfigFile } from '../../config/file.js';
import type { ProbeSettings } from '../../probes/read-host.js';
import type { HostFacts } from '../../probes/reading.js';
import type { Options } from './options.js';

export interface Settings {
  configFile: ConfigFile;
  /** As the file gave it, and with the flags applied. */
  loaded: Config;
  config: Config;
  probing: ProbeSettings;
  /** As a flag or a variable gave it. */
  nodeName: string | undefined;
  /** The readings of NFD's objects, where files stand in for the cluster. */
  fromFiles?: HostFacts;
}

export async function loadSettings(options: Options): Promise<Settings> {
  const configFile = new ConfigFile(options.config);
  const { cloud, criSocket, featuresDir } = options;
  const loaded = await configFile.load();
  const settings: Settings = {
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
  return options.nfdObjects ? withNfdFiles(settings, options.nfdObjects) : settings;
}

/** A config that does not follow NFD's objects has no say in them, so their taints show too. */
async function withNfdFiles(settings: Settings, files: string[]): Promise<Settings> {
  const { readings, nodeName } = (await import('./nfd-files.js')).loadNfdFiles(
    files,
    settings.nodeName,
  );
  const nfdObjects =
    settings.config.nfdObjects ??
    (await import('../../nfd/objects/objects.js')).nfdObjects({ taints: true });
  return { ...settings, config: { ...settings.config, nfdObjects }, nodeName, fromFiles: readings };
}

/** A flag beats the config file. */
export function underFlags(config: Config, { cloud }: Pick<Options, 'cloud'>): Config {
  const disabledProbes = config.disabledProbes.filter(
    (name) => name !== 'cloud' || cloud === 'auto',
  );
  return {
    ...config,
    disabledProbes: cloud === 'none' ? [...disabledProbes, 'cloud'] : disabledProbes,
  };
}
