import type { V1ManagedFieldsEntry, V1Node } from '@kubernetes/client-node';
import { compareText, FIELD_MANAGER, STATUS_ANNOTATION } from '../labels/keys.js';
import type { KubeletReport, NodeState } from '../labels/types.js';

/** What the agent keeps of a Node. */
export interface NodeView extends NodeState {
  name: string;
  uid: string;
  resourceVersion: string;
  /** Whether a hostcaps agent, this one or another, last wrote the status annotation. */
  statusIsApplied: boolean;
  kubelet: KubeletReport;
}

type ManagedFields =
  { 'f:metadata'?: { 'f:labels'?: object; 'f:annotations'?: object } } | undefined;

export function toNodeView({ metadata = {}, status }: V1Node): NodeView {
  const managers = new Map<string, string[]>();
  let statusIsApplied = false;
  for (const entry of metadata.managedFields ?? []) {
    const manager = managerName(entry);
    const fields = (entry.fieldsV1 as ManagedFields)?.['f:metadata'];
    for (const field of Object.keys(fields?.['f:labels'] ?? {})) {
      const key = field.slice('f:'.length);
      if (key) managers.set(key, [...(managers.get(key) ?? []), manager]);
    }
    if (manager === FIELD_MANAGER)
      statusIsApplied = `f:${STATUS_ANNOTATION}` in (fields?.['f:annotations'] ?? {});
  }
  // The field is newer than the client library.
  const info = status?.nodeInfo as Omit<KubeletReport, 'runtimeHandlers'> | undefined;
  return {
    name: metadata.name ?? '',
    uid: metadata.uid ?? '',
    resourceVersion: metadata.resourceVersion ?? '',
    labels: new Map(Object.entries(metadata.labels ?? {})),
    managers,
    status: metadata.annotations?.[STATUS_ANNOTATION],
    statusIsApplied,
    kubelet: {
      runningInUserNamespace: info?.runningInUserNamespace,
      containerRuntimeVersion: info?.containerRuntimeVersion,
      // Some runtimes list them in a new order each time.
      runtimeHandlers: (status?.runtimeHandlers ?? [])
        .map(({ name = '', features }) => ({
          name,
          userNamespaces: features?.userNamespaces ?? false,
        }))
        .toSorted((a, b) => compareText(a.name, b.name)),
    },
  };
}

/** To the server, our name under another operation or subresource is another manager. */
function managerName({ manager = '', operation, subresource }: V1ManagedFieldsEntry): string {
  const isOurApply = operation === 'Apply' && subresource === 'status';
  return manager === FIELD_MANAGER && !isOurApply ? `${manager} (${operation})` : manager;
}
