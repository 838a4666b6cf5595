import type { V1ManagedFieldsEntry } from '@kubernetes/client-node';
import type { FleetNode } from '../kube/fleet-nodes.js';
import type { Fleet } from '../kube/fleet.js';
import { entryId, splitId } from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { ADOPTED_ANNOTATION } from '../model/keys.js';
import { nfdTracking, nfdTrackingWithout } from './tracking.js';

type Fields = Partial<Record<string, Partial<Record<string, Record<string, unknown>>>>> | undefined;

/** Takes the entries out of NFD's lists and managedFields, and marks the Node as adopted. */
export async function handOver(
  { connection }: Fleet,
  { raw, view }: FleetNode,
  ids: readonly string[],
): Promise<void> {
  const writers = nfdTracking(view.entries).flatMap(
    ([annotation]) => view.managers.get(entryId('annotation', annotation)) ?? [],
  );
  const isNfd = ({ manager = '' }: V1ManagedFieldsEntry) =>
    /nfd|node-feature-discovery/.test(manager) || writers.includes(manager);

  const managedFields = structuredClone(raw.metadata?.managedFields ?? []);
  for (const { fieldsV1 } of managedFields.filter(isNfd)) {
    // The list of taints has one manager as a whole, so this finds nothing for a taint.
    for (const { kind, key } of ids.map(splitId)) {
      const { section, field } = ENTRY_KINDS[kind];
      delete (fieldsV1 as Fields)?.[`f:${section}`]?.[`f:${field}`]?.[`f:${key}`];
    }
  }
  await connection.request({
    method: 'PATCH',
    path: `/api/v1/nodes/${encodeURIComponent(view.name)}`,
    query: { fieldManager: 'hostcaps-adopt' },
    contentType: 'application/merge-patch+json',
    body: {
      metadata: {
        resourceVersion: view.resourceVersion,
        annotations: {
          ...nfdTrackingWithout(view.entries, new Set(ids)),
          [ADOPTED_ANNOTATION]: 'true',
        },
        managedFields,
      },
    },
  });
}
