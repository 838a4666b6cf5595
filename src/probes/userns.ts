// https://man7.org/linux/man-pages/man7/user_namespaces.7.html
import type { Host } from '../host/host.js';
import type { Probe } from './probe.js';

export const USERNS_LABEL = 'running-in-user-namespace';

const INITIAL_NAMESPACE = 'user:[4026531837]';
const ALL_IDS = 4294967295;

interface UsernsFacts {
  running: boolean;
  evidence: 'kubelet' | 'pid-1' | 'self';
}

export const userns: Probe<UsernsFacts> = {
  name: 'userns',
  doc: "Whether the node itself runs in a user namespace, which makes it a rootless node. The agent takes the kubelet's word where there is one, and otherwise [looks at its own process and at PID 1](sources.md#user-namespace).",
  usesNode: true,
  facts: {
    running: ['bool', 'The node runs in a user namespace'],
    evidence: [
      'string',
      "Where the answer came from: `kubelet`, `pid-1`, or `self` for the agent's own process",
    ],
  },
  labels: [
    {
      key: USERNS_LABEL,
      example: 'false',
      doc: 'Whether the node is rootless',
      fact: 'running',
    },
    {
      key: `kubernetes.io/${USERNS_LABEL}`,
      example: 'true',
      doc: 'Set on a rootless node, but only if you list this key in `allowRestricted`',
      fact: 'running',
      value: (f) => f.running || undefined,
    },
  ],
  read({ host, node }) {
    const reported = node?.kubelet.runningInUserNamespace;
    return reported === undefined ? readFromProc(host) : { running: reported, evidence: 'kubelet' };
  },
};

function readFromProc(host: Host): UsernsFacts {
  const selfMapsAll = mapsAllIds(host, 'self');
  const selfNamespace = host.files.readLink('/proc/self/ns/user');
  if (selfMapsAll === undefined) {
    const kernelLacksSupport = !selfNamespace && host.files.exists('/proc/self/ns/mnt');
    if (kernelLacksSupport) return { running: false, evidence: 'self' };
    throw new Error('/proc/self/uid_map is missing');
  }
  if (selfMapsAll && (selfNamespace ?? INITIAL_NAMESPACE) === INITIAL_NAMESPACE) {
    return { running: false, evidence: 'self' };
  }

  // The agent is in a user namespace. PID 1 shows whether that is the node's or only a sandbox.
  if (host.isOwnContainer) {
    throw new Error(
      "the pod is in a user namespace that may be only its own: mount the host's /proc and pass --host-root",
    );
  }
  const initMapsAll = mapsAllIds(host, '1');
  if (initMapsAll === undefined) {
    if (!host.isRunningMachine) return { running: true, evidence: 'self' };
    throw new Error('the agent is in a user namespace, and PID 1 is hidden from it');
  }
  if (!initMapsAll || !selfMapsAll) return { running: !initMapsAll, evidence: 'pid-1' };
  // A child namespace can map every id too. Only the inode tells it from the initial one.
  return {
    running: host.files.readLink('/proc/1/ns/user') !== INITIAL_NAMESPACE,
    evidence: 'pid-1',
  };
}

function mapsAllIds(host: Host, pid: string): boolean | undefined {
  const file = `/proc/${pid}/uid_map`;
  const map = host.files.readValue(file);
  if (map === undefined) return undefined;
  // A new namespace has no map yet.
  if (map === '') return false;
  // The middle column is relative to the reader's namespace, so it says nothing here.
  const [, first, count] = /^(\d+)[ \t]+\d+[ \t]+(\d+)[ \t]*(?:[\r\n]|$)/.exec(map) ?? [];
  if (count === undefined) throw new Error(`${file} is not an id map`);
  return Number(first) === 0 && Number(count) === ALL_IDS;
}
