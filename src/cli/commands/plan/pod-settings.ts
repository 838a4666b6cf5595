// What the agent's pod decides about the facts, apart from the config.
import type { V1DaemonSet } from '@kubernetes/client-node';
import type { HelmValues } from './helm-values.js';

const ALWAYS_MOUNTED = ['/proc', '/sys', '/etc', '/usr', '/run/systemd/units', '/run/udev/data'];
/** The probes that look beyond those, as in /opt, /boot or /lib. */
const READ_OTHER_MOUNTS = ['runtime', 'paths', 'kconfig', 'modules'];

export interface PodSettings {
  /** Undefined if the values leave it to the chart. */
  cloud: string | undefined;
  criSocket: string;
  hostPaths: readonly string[];
}

export function settingsOfValues(values: HelmValues): PodSettings {
  const variable = variablesIn(values.extraEnv ?? []);
  const socket = values.criSocket ?? '';
  return {
    cloud: variable('CLOUD') ?? values.cloud ?? undefined,
    criSocket: variable('CRI_SOCKET') ?? socket,
    hostPaths: extra([...(values.extraHostPaths ?? []), socket.replace(/\/[^/]*$/, '')]),
  };
}

export function settingsOfDaemonSet({ spec }: V1DaemonSet): PodSettings {
  const { containers = [], volumes = [] } = spec?.template.spec ?? {};
  const variable = variablesIn(containers[0]?.env ?? []);
  return {
    cloud: variable('CLOUD'),
    criSocket: variable('CRI_SOCKET') ?? '',
    hostPaths: extra(volumes.map(({ hostPath }) => hostPath?.path ?? '')),
  };
}

/** The probes whose reported facts would no longer hold, and the setting that is the cause. */
export function outdatedProbes(now: PodSettings, next: PodSettings): Map<string, string> {
  const outdated = new Map<string, string>();
  if (now.hostPaths.join() !== next.hostPaths.join())
    for (const probe of READ_OTHER_MOUNTS) outdated.set(probe, 'extraHostPaths');
  if (now.criSocket !== next.criSocket) outdated.set('runtime', 'criSocket');
  if ((now.cloud ?? 'auto') !== (next.cloud ?? 'auto')) outdated.set('cloud', 'cloud');
  return outdated;
}

function variablesIn(env: readonly { name: string; value?: string }[]) {
  return (suffix: string) => env.findLast(({ name }) => name === `HOSTCAPS_${suffix}`)?.value;
}

function extra(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter((path) => path && !ALWAYS_MOUNTED.includes(path)).toSorted();
}
