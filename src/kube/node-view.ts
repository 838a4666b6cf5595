import type { V1ManagedFieldsEntry, V1Node } from '@kubernetes/client-node';
import { compareText } from '../model/collections.js';
import { entryId, STATUS_ID, TAINT_RECORD_ID } from '../model/entries.js';
import { ENTRY_KINDS, KINDS, addedConditions, type NodeLists } from '../model/entry-kinds.js';
import { FIELD_MANAGER } from '../model/keys.js';
import type { KubeletReport, MachineIds, NodeState } from '../model/node.js';

/** What the agent keeps of a Node. */
export interface NodeView extends NodeState, NodeLists {
  name: string;
  uid: string;
  resourceVersion: string;
  kubelet: KubeletReport;
  ids: MachineIds;
}

type ManagedFields = Partial<Record<string, Partial<Record<string, object>>>> | undefined;

export function toNodeView(node: V1Node): NodeView {
  const { metadata = {}, spec, status } = node;
  const entries = new Map<string, string>();
  for (const kind of KINDS)
    for (const [key, value] of ENTRY_KINDS[kind].read(node)) entries.set(entryId(kind, key), value);
  const storedStatus = entries.get(STATUS_ID);
  const taintRecord = entries.get(TAINT_RECORD_ID);
  entries.delete(STATUS_ID);
  entries.delete(TAINT_RECORD_ID);

  const managers = new Map<string, string[]>();
  for (const entry of metadata.managedFields ?? []) {
    for (const id of managedIds(entry))
      managers.set(id, [...(managers.get(id) ?? []), managerName(entry)]);
  }
  // The field is newer than the client library.
  const info = status?.nodeInfo as Omit<KubeletReport, 'runtimeHandlers'> | undefined;
  return {
    name: metadata.name ?? '',
    uid: metadata.uid ?? '',
    resourceVersion: metadata.resourceVersion ?? '',
    entries,
    managers,
    status: storedStatus,
    taintRecord,
    conditions: addedConditions(node),
    capacity: status?.capacity ?? {},
    taints: spec?.taints ?? [],
    ids: { machine: [status?.nodeInfo?.machineID ?? ''], boot: [status?.nodeInfo?.bootID ?? ''] },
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

function managedIds({ fieldsV1 }: V1ManagedFieldsEntry): string[] {
  const ids: string[] = [];
  for (const kind of KINDS) {
    const row = ENTRY_KINDS[kind];
    if (row.section === 'spec') continue;
    for (const member in (fieldsV1 as ManagedFields)?.[`f:${row.section}`]?.[`f:${row.field}`]) {
      const key = row.managedKey(member);
      if (key !== undefined) ids.push(entryId(kind, key));
    }
  }
  return ids;
}

/** To the server, our name under another operation or subresource is another manager. */
function managerName({ manager = '', operation, subresource }: V1ManagedFieldsEntry): string {
  const isOurApply = operation === 'Apply' && subresource === 'status';
  return manager === FIELD_MANAGER && !isOurApply ? `${manager} (${operation})` : manager;
}
