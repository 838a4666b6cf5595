export type Labels = ReadonlyMap<string, string>;

export const SOURCE_STATES = ['ok', 'failed', 'unavailable', 'disabled'] as const;

export type SourceState = (typeof SOURCE_STATES)[number];

export const SKIP_REASONS = [
  'restricted',
  'invalid',
  'conflict',
  'refused',
  'unconfirmed',
  'reserved',
  'missing-binary',
  'ambiguous',
] as const;

export type SkipReason = (typeof SKIP_REASONS)[number];

export interface Skipped {
  key: string;
  source: string;
  reason: SkipReason;
  /** Stored on the Node, so it is the same for the same state and never quotes an error. */
  message: string;
}

/** What one source said at one moment. */
export interface Reading {
  state: SourceState;
  /** When it was taken, in milliseconds on a monotonic clock. */
  at: number;
  /** In milliseconds. */
  took?: number;
  labels: Labels;
  /** Keys that the source cannot tell about, even though it answered. */
  unknown: readonly string[];
  /** Keys that the source itself holds back. */
  withheld: readonly Skipped[];
  facts?: object;
  error?: string;
  /** Which of the source's several inputs gave the answer. */
  via?: string;
}

export interface Source {
  name: string;
  /** Whether this source is the one that speaks for a built-in key. */
  declares(key: string): boolean;
  /** Undefined until the first answer. */
  reading: Reading | undefined;
}

/** What the kubelet says about the host in the Node's status. */
export interface KubeletReport {
  runningInUserNamespace?: boolean;
  /** As in `containerd://2.1.4`. */
  containerRuntimeVersion?: string;
  runtimeHandlers: { name: string; userNamespaces: boolean }[];
}

/** The part of a Node that planning depends on. */
export interface NodeState {
  labels: Labels;
  /** The field managers of each label. */
  managers: ReadonlyMap<string, readonly string[]>;
  /** The text of the status annotation. */
  status: string | undefined;
}

export interface Change {
  key: string;
  source: string;
  from: string | undefined;
  to: string | undefined;
}
