import type { V1PodSpec } from '@kubernetes/client-node';
import { valueAt } from '../../../config/problem.js';
import { UsageError } from '../../../model/errors.js';
import { isDnsSubdomain } from '../../../model/syntax.js';
import { hasNodePrefix } from '../../inputs/options.js';
import { findKind, WORKLOAD_KINDS, type WorkloadKind } from '../../../schedule/kinds.js';
import { unjudgedIn, VOLUME_CLAIMS } from '../../../schedule/unjudged.js';

/** The pod or workload that is asked about. */
export interface Subject {
  kind: string;
  namespace: string;
  name: string;
  spec: V1PodSpec;
  /** It is a Pod in the cluster, so admission has already added its part. */
  isAdmitted?: boolean;
  /** The Node that the scheduler chose for it. */
  placedOn?: string;
  unjudged: string[];
}

export interface Reference {
  kind: WorkloadKind;
  name: string;
}

/** The words that name the workload, and the Nodes after them. */
export function splitArguments(words: readonly string[]): [workload: string[], nodes: string[]] {
  const most = words[0]?.includes('/') ? 1 : 2;
  const firstNode = words.findIndex(hasNodePrefix);
  const count = firstNode < 0 ? most : Math.min(most, firstNode);
  return [words.slice(0, count), words.slice(count)];
}

/** Takes POD, KIND/NAME or KIND NAME. */
export function parseReference(words: readonly string[]): Reference {
  const parts = words.flatMap((word) => word.trim().split('/'));
  const [typedKind = '', name = ''] = parts.length === 1 ? ['pod', ...parts] : parts;
  if (parts.length > 2 || !isDnsSubdomain(name))
    throw new UsageError(`"${words.join(' ')}" is not one POD or KIND/NAME`);
  const kind = findKind(typedKind);
  if (kind) return { kind, name };
  const known = WORKLOAD_KINDS.map((each) => each.kind.toLowerCase()).join(', ');
  throw new UsageError(
    `"${typedKind}" is not one of ${known}. A namespace goes after -n, and a Node is node/NAME`,
  );
}

export function unjudgedOf(object: unknown, spec: V1PodSpec): string[] {
  const claims = valueAt(object, ['spec', 'volumeClaimTemplates', 0]) ? [VOLUME_CLAIMS] : [];
  return [...new Set([...unjudgedIn(spec), ...claims])];
}
