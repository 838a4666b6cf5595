// NFD's objects reach `evaluate` as two readings, beside those of the probes.

export const NFD_RULES = 'nfd-rules';
export const NFD_NODE_FEATURES = 'nfd-node-features';
export const OBJECT_READINGS = [NFD_NODE_FEATURES, NFD_RULES] as const;

export const NODE_NAME_LABEL = 'nfd.node.kubernetes.io/node-name';
/** NFD's worker puts this on the NodeFeature that it keeps for each Node. */
export const WORKER_ANNOTATION = 'nfd.node.kubernetes.io/worker.version';

/** An object as the API server or a file gave it. Its spec has not been checked. */
export interface NfdObject {
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec?: unknown;
  /** Why the spec was left out, if it was. What the object would give is then unknown. */
  unreadable?: string;
}

/** An object that has not changed is the same value from one reading to the next. */
export interface ObjectFacts {
  items: readonly NfdObject[];
}
