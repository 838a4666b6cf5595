// What a DaemonSet's controller and the default admission plugins make of a pod's template.
import type { V1PodSpec, V1RuntimeClass, V1Toleration } from '@kubernetes/client-node';
import { parseQuantity } from '../model/quantity.js';

const NOT_ANSWERING = ['not-ready', 'unreachable'];
const PASSED_BY_DAEMONS = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];

const ofNodeTaint = (effect: string) => (name: string) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect,
});

/** The fields that change. */
export function admitted(
  spec: V1PodSpec,
  runtimeClass: V1RuntimeClass | undefined,
  isDaemon: boolean,
): Pick<V1PodSpec, 'nodeSelector' | 'overhead' | 'tolerations'> {
  const { scheduling, overhead } = runtimeClass ?? {};
  // That controller chooses Nodes before admission, so a class's tolerations open none to it.
  const added = isDaemon
    ? daemonTolerations(spec)
    : [...defaultTolerations(spec), ...(scheduling?.tolerations ?? [])];
  return {
    nodeSelector: { ...scheduling?.nodeSelector, ...spec.nodeSelector },
    overhead: overhead?.podFixed ?? spec.overhead,
    tolerations: [...(spec.tolerations ?? []), ...added],
  };
}

/** Why admission would turn the pod down, if it would. */
export function conflictWith(runtimeClass: V1RuntimeClass, spec: V1PodSpec): string | undefined {
  const ofClass = `the RuntimeClass ${runtimeClass.metadata?.name}`;
  for (const [key, value] of Object.entries(spec.nodeSelector ?? {})) {
    const theirs = new Map(Object.entries(runtimeClass.scheduling?.nodeSelector ?? {})).get(key);
    if (theirs !== undefined && theirs !== value)
      return `it selects ${key}=${value}, and ${ofClass} selects ${key}=${theirs}`;
  }
  const [own, fixed] = [spec.overhead ?? {}, runtimeClass.overhead?.podFixed ?? {}];
  const differs = Object.keys({ ...own, ...fixed }).some((name) => !isSame(own[name], fixed[name]));
  return Object.keys(own).length > 0 && differs
    ? `its overhead is not that of ${ofClass}`
    : undefined;
}

function isSame(...quantities: [string | undefined, string | undefined]): boolean {
  const [a, b] = quantities.map((quantity) => parseQuantity(quantity ?? ''));
  return Boolean(a && b && a.numerator * b.denominator === b.numerator * a.denominator);
}

function daemonTolerations({ hostNetwork }: V1PodSpec): V1Toleration[] {
  const passed = [...PASSED_BY_DAEMONS, ...(hostNetwork ? ['network-unavailable'] : [])];
  return [...NOT_ANSWERING.map(ofNodeTaint('NoExecute')), ...passed.map(ofNodeTaint('NoSchedule'))];
}

/** The plugin looks only at keys and effects, so a toleration of one value stops it too. */
function defaultTolerations({ tolerations = [] }: V1PodSpec): V1Toleration[] {
  return NOT_ANSWERING.map(ofNodeTaint('NoExecute')).filter(
    ({ key, effect }) =>
      !tolerations.some((own) => (own.key || key) === key && (own.effect || effect) === effect),
  );
}
