// Whether a pod that is running would be stopped. Any other stays, though it may not come back.
import type { V1ObjectMeta, V1PodSpec } from '@kubernetes/client-node';
import { qualifiedName } from '../../../kube/workloads.js';
import { splitId } from '../../../model/entries.js';
import { formatTaint, toTaint } from '../../../model/taints.js';
import type { Candidate } from '../../../schedule/candidate.js';
import { lacksOf } from '../../../schedule/lacks.js';
import type { Needs } from '../../../schedule/needs.js';
import { tolerates } from '../../../schedule/tolerations.js';
import { describeLack } from '../../../schedule/wording.js';
import type { Site } from './placement.js';

export interface Eviction {
  pod: string;
  node: string;
  why: string;
}

/** `daemonSet` has the needs of the pod's DaemonSet, if it has one. */
export function evictionOf(
  metadata: V1ObjectMeta,
  spec: V1PodSpec,
  daemonSet: Needs | undefined,
  site: Site,
): Eviction | undefined {
  if (site.changes.length === 0) return undefined;
  const why = byTaint(spec, site) ?? (daemonSet && byDaemonSet(daemonSet, site));
  return why ? { pod: qualifiedName(metadata), node: site.before.name, why } : undefined;
}

function byTaint({ tolerations = [] }: V1PodSpec, { changes }: Site): string | undefined {
  for (const { id, to } of changes) {
    const { kind, key } = splitId(id);
    const taint = toTaint(key, to);
    if (kind !== 'taint' || to === undefined || taint.effect !== 'NoExecute') continue;
    // The first toleration that matches is the one that counts.
    const toleration = tolerations.find((each) => tolerates(each, taint));
    if (!toleration) return `it does not tolerate ${formatTaint(taint)}`;
    if (toleration.tolerationSeconds !== undefined)
      return `it tolerates ${formatTaint(taint)} for only ${toleration.tolerationSeconds} s`;
  }
  return undefined;
}

/** The controller deletes a pod whose Node no longer matches, but not one whose Node gets a NoSchedule taint. */
function byDaemonSet(needs: Needs, { before, after }: Site): string | undefined {
  const unmet = (node: Candidate) =>
    lacksOf(needs, node).find(({ kind }) => kind === 'requirement' || kind === 'alternatives');
  const lack = unmet(before) ? undefined : unmet(after);
  return lack && `its DaemonSet needs ${describeLack(lack)}`;
}
