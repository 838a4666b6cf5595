// What `why` reads from the cluster, besides its Nodes.
import type { V1ObjectMeta, V1Pod, V1PodSpec, V1RuntimeClass } from '@kubernetes/client-node';
import { valueAt } from '../../../config/problem.js';
import { ApiError } from '../../../kube/api-error.js';
import type { Fleet } from '../../../kube/fleet.js';
import { isPodOf } from '../../../schedule/kinds.js';
import { extendedRequestsOf, type Amounts } from '../../../schedule/resources.js';
import { unjudgedOf, type Reference, type Subject } from './subject.js';

const HOLDING_A_NODE = 'spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed';

/** What one pod holds on its Node, and which of the subjects it belongs to. */
export interface Holding {
  amounts: Amounts;
  subjects: readonly Subject[];
}

export async function readSubject(
  fleet: Fleet,
  { kind: { kind, apiPath, resource, specAt }, name }: Reference,
  namespace: string,
): Promise<Subject> {
  const path = `${apiPath}/namespaces/${namespace}/${resource}/${name}`;
  const object = await orMissing(fleet.connection.request<{ metadata: V1ObjectMeta }>({ path }));
  if (!object) throw new Error(`there is no ${kind} ${name} in the namespace ${namespace}`);
  const spec = valueAt(object, specAt) as V1PodSpec;
  const subject = { kind, namespace, name, spec, unjudged: unjudgedOf(object, spec) };
  if (kind !== 'Pod') return subject;
  // Binding a pod records no manager, so a nodeName that has one was written by the pod's author.
  const isPinned = object.metadata.managedFields?.some(({ fieldsV1 }) =>
    valueAt(fieldsV1, ['f:spec', 'f:nodeName']),
  );
  const placedOn = isPinned ? undefined : spec.nodeName;
  if (placedOn) delete spec.nodeName;
  return { ...subject, isAdmitted: true, placedOn };
}

/** Undefined if there is none such, and null if we may not ask. */
export function readRuntimeClass(fleet: Fleet, name: string) {
  const path = `/apis/node.k8s.io/v1/runtimeclasses/${name}`;
  return orForbidden(orMissing(fleet.connection.request<V1RuntimeClass>({ path })));
}

/** The pods that hold extended resources, by their Node. Null if we may not list them. */
export function readHoldings(fleet: Fleet, subjects: readonly Subject[]) {
  const read = async () => {
    const byNode = new Map<string, Holding[]>();
    for await (const { metadata = {}, spec } of fleet.eachRaw<V1Pod>('pods', {
      path: '/api/v1/pods',
      query: { fieldSelector: HOLDING_A_NODE },
    })) {
      const amounts = spec && extendedRequestsOf(spec);
      if (!spec?.nodeName || !amounts?.size) continue;
      const holding = { amounts, subjects: subjects.filter((each) => isPodOf(metadata, each)) };
      if (!byNode.get(spec.nodeName)?.push(holding)) byNode.set(spec.nodeName, [holding]);
    }
    return byNode;
  };
  return orForbidden(read());
}

const orMissing = <Result>(request: Promise<Result>) => unless(404, undefined, request);
const orForbidden = <Result>(request: Promise<Result>) => unless(403, null, request);

async function unless<Result, Else>(status: number, instead: Else, request: Promise<Result>) {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError && error.status === status) return instead;
    throw error;
  }
}
