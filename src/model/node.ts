import type { Entries } from './entries.js';

/** What the kubelet says about the host in the Node's status. */
export interface KubeletReport {
  runningInUserNamespace?: boolean;
  /** As in `containerd://2.1.4`. */
  containerRuntimeVersion?: string;
  runtimeHandlers: { name: string; userNamespaces: boolean }[];
}

/** What tells one machine from another. A boot id changes at each reboot. */
export type MachineIds = Record<'machine' | 'boot', readonly string[]>;

export interface NodeClass {
  group: string;
  kind: string;
  name: string;
}

/** The part of a Node that a plan depends on. */
export interface NodeState {
  name?: string;
  uid?: string;
  entries: Entries;
  /** The field managers of each entry. */
  managers: ReadonlyMap<string, readonly string[]>;
  /** The text of the status annotation. */
  status: string | undefined;
  /** The text of the annotation that lists our taints. */
  taintRecord?: string;
  /** The real Node was not read, so nothing is known of what other writers put on it. */
  isUnknown?: boolean;
}

export const EMPTY_NODE: NodeState = { entries: new Map(), managers: new Map(), status: undefined };
export const UNKNOWN_NODE: NodeState = { ...EMPTY_NODE, isUnknown: true };
