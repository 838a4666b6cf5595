// What else can keep a pod off a Node.
import type { V1PodSpec } from '@kubernetes/client-node';
import { resourceNamesOf } from './resources.js';

export const VOLUME_CLAIMS = 'volume claims';

const asksFor = (pattern: RegExp) => (spec: V1PodSpec) =>
  resourceNamesOf(spec).some((name) => pattern.test(name));

const hasRequired = (which: 'podAffinity' | 'podAntiAffinity') => (spec: V1PodSpec) =>
  spec.affinity?.[which]?.requiredDuringSchedulingIgnoredDuringExecution?.length;

const UNJUDGED: [name: string, isUsedBy: (spec: V1PodSpec) => unknown][] = [
  ['CPU requests', asksFor(/^cpu$/)],
  ['memory requests', asksFor(/^memory$/)],
  ['ephemeral storage', asksFor(/^ephemeral-storage$/)],
  ['huge pages', asksFor(/^hugepages-/)],
  [
    VOLUME_CLAIMS,
    ({ volumes }) => volumes?.some((each) => each.persistentVolumeClaim ?? each.ephemeral),
  ],
  ['pod affinity', hasRequired('podAffinity')],
  ['pod anti-affinity', hasRequired('podAntiAffinity')],
  [
    'topology spread',
    (spec) =>
      spec.topologySpreadConstraints?.some((each) => each.whenUnsatisfiable !== 'ScheduleAnyway'),
  ],
  [
    'host ports',
    ({ initContainers = [], containers, hostNetwork }) =>
      [...initContainers, ...containers].some(({ ports }) =>
        ports?.some(({ hostPort }) => hostPort || hostNetwork),
      ),
  ],
  ['resource claims', ({ resourceClaims }) => resourceClaims?.length],
  ['scheduling gates', ({ schedulingGates }) => schedulingGates?.length],
  [
    'a scheduler of its own',
    (spec) => spec.schedulerName && spec.schedulerName !== 'default-scheduler',
  ],
  ['the OS in spec.os', ({ os }) => os],
];

/** The constraints of this pod that `lacksOf` does not look at. */
export function unjudgedIn(spec: V1PodSpec): string[] {
  return UNJUDGED.filter(([, isUsedBy]) => isUsedBy(spec)).map(([name]) => name);
}
