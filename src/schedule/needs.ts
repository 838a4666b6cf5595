// What a pod needs of a Node. It is worked out once, and then held against each Node.
import type { V1PodSpec, V1RuntimeClass, V1Toleration } from '@kubernetes/client-node';
import { entryId } from '../model/entries.js';
import { admitted, conflictWith } from './admission.js';
import { ofName, ofSelector, ofTerm, type Requirement } from './requirements.js';
import { extendedRequestsOf, type Amounts } from './resources.js';

export interface Needs {
  /** Why it can run nowhere, whatever the Nodes have. */
  obstacle: string | undefined;
  /** All must hold. */
  required: Requirement[];
  /** Unless there are none, all the requirements of one of these must hold. */
  alternatives: Requirement[][];
  tolerations: readonly V1Toleration[];
  /** It names its Node, so only the kubelet judges it. */
  skipsScheduler: boolean;
  handler: string | undefined;
  resources: Amounts;
}

export interface PodOrigin {
  /** The class that the spec names: undefined if there is none such, and null if that is unknown. */
  runtimeClass?: V1RuntimeClass | null;
  /** The spec is that of a stored Pod, to which admission has already added its part. */
  isAdmitted?: boolean;
  /** The spec is a DaemonSet's template. */
  isDaemon?: boolean;
}

export function needsOf(given: V1PodSpec, origin: PodOrigin = {}): Needs {
  const { runtimeClass, isAdmitted = false, isDaemon = false } = origin;
  const spec = isAdmitted
    ? given
    : Object.assign({}, given, admitted(given, runtimeClass ?? undefined, isDaemon));
  const affinity = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const written = affinity?.nodeSelectorTerms ?? [];
  const terms = affinity ? (written.length > 0 ? written : [{}]).map(ofTerm) : [];
  return {
    obstacle: obstacleOf(given, origin),
    required: [
      ...(spec.nodeName ? [ofName(spec.nodeName)] : []),
      ...ofSelector(spec.nodeSelector),
      ...(terms.length === 1 ? terms.flat() : []),
    ],
    alternatives: terms.length > 1 ? terms : [],
    tolerations: spec.tolerations ?? [],
    // A DaemonSet's controller heeds taints even then.
    skipsScheduler: Boolean(spec.nodeName) && !isDaemon,
    handler: runtimeClass?.handler,
    resources: extendedRequestsOf(spec),
  };
}

/** The ids of the labels and resources that it names. */
export function idsIn({ required, alternatives, resources }: Needs): string[] {
  return [
    ...[...required, ...alternatives.flat()].flatMap(({ key }) => key ?? []),
    ...[...resources.keys()].map((name) => entryId('resource', name)),
  ];
}

function obstacleOf(spec: V1PodSpec, { runtimeClass, isAdmitted }: PodOrigin) {
  if (spec.runtimeClassName && runtimeClass === undefined)
    return `there is no RuntimeClass ${spec.runtimeClassName}`;
  const conflict = runtimeClass && !isAdmitted && conflictWith(runtimeClass, spec);
  return conflict ? `the API server would refuse the pod: ${conflict}` : undefined;
}
