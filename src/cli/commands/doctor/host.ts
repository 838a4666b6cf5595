import { Host, type HostOptions } from '../../../host/host.js';
import type { Source } from '../../../model/source.js';
import { OBJECT_READINGS } from '../../../nfd/objects/readings.js';
import { orUnknown } from '../../../probes/sysfs.js';
import type { Check } from './check.js';

const NEEDED = {
  '/proc': ['/proc/sys/kernel'],
  '/sys': ['/sys/devices', '/sys/class'],
  '/etc or /usr': ['/etc/os-release', '/usr/lib/os-release'],
};

const WITH_OWN_CHECK: string[] = ['cloud', 'runtime', ...OBJECT_READINGS];

export function checkHost(options: HostOptions, sources: readonly Source[]): Check[] {
  const named = (source: string) => sources.find(({ name }) => name === source);
  // A source that could give almost any key holds removals even while it is only unavailable.
  const isTroubled = ({ state, kind }: Source) =>
    state === 'failed' || (state === 'unavailable' && (kind === 'file' || kind === 'config'));
  const others = sources.filter(
    (source) => isTroubled(source) && !WITH_OWN_CHECK.includes(source.name),
  );
  return [
    checkMounts(new Host(options)),
    checkMetadata(named('cloud')),
    checkRuntime(named('runtime')),
    ...others.map(({ name, error = '' }): Check => ({
      name: `source ${name}`,
      result: 'warn',
      detail: error,
      remedy:
        'every label that it could give is held until that is put right; a probe that you do not need can go in probes.disable',
    })),
  ];
}

function checkMounts(host: Host): Check {
  const name = 'host mounts';
  const remedy =
    "mount the host's /proc, /sys, /etc and /usr under one folder, and name it with --host-root";
  if (host.isOwnContainer)
    return { name, result: 'fail', detail: "the root is this pod's image, not the host", remedy };
  const missing = Object.entries(NEEDED).filter(
    ([, signs]) => !signs.some((sign) => orUnknown(() => host.files.exists(sign))),
  );
  if (missing.length === 0)
    return { name, result: 'ok', detail: `the host is at ${host.files.root}` };
  return {
    name,
    result: 'fail',
    detail: `under ${host.files.root}, cannot see ${missing.map(([mount]) => mount).join(', ')}`,
    remedy,
  };
}

function checkMetadata(source: Source | undefined): Check {
  const name = 'metadata';
  if (source?.state === 'failed') {
    const remedy =
      "run on the host's network, allow the provider's metadata address, or pass --cloud none";
    return { name, result: 'warn', detail: source.error ?? '', remedy };
  }
  const provider = source?.offers.find(({ key }) => key === 'hostcaps.dev/cloud.provider')?.value;
  return {
    name,
    result: 'ok',
    detail: provider
      ? `${provider} answers`
      : (source?.error ?? (source?.state === 'ok' ? 'not on a known cloud' : 'disabled')),
  };
}

function checkRuntime(source: Source | undefined): Check {
  const name = 'runtime source';
  if (source?.state === 'disabled') return { name, result: 'ok', detail: 'disabled' };
  if (source?.state !== 'ok') {
    const remedy =
      "let the agent read the runtime's config, or name its socket with --cri-socket (the chart's criSocket)";
    return { name, result: 'warn', detail: source?.error ?? '', remedy };
  }
  const { handlers, notLoaded } = source.facts as { handlers: string[]; notLoaded: string[] };
  const from =
    { node: "the Node's status", cri: 'the CRI socket' }[source.via ?? ''] ?? 'config files';
  const doubts = [
    ...source.withheld.map(({ key, message }) => `${key}: ${message}`),
    ...notLoaded.map((handler) => `${handler} is in the config, but not loaded`),
  ];
  const detail = [`${handlers.join(', ')}, from ${from}`, ...doubts].join('; ');
  const isOnlyInDoubt =
    notLoaded.length === 0 && source.withheld.every(({ reason }) => reason === 'ambiguous');
  const remedy = isOnlyInDoubt
    ? "if you need these, let the agent see the runtime's socket and programs (the chart's criSocket and extraHostPaths)"
    : 'install what is missing, and restart the runtime';
  return doubts.length > 0
    ? { name, result: 'warn', detail, remedy }
    : { name, result: 'ok', detail };
}
