// Keeps the Node within what the API server can store.
import { isInSpec, splitId, type Change, type Entries } from '../model/entries.js';

/** etcd takes 1.5 MiB for the whole Node. The rest is left for the kubelet's status and our own. */
export const MAX_ENTRY_BYTES = 1024 * 1024;
/** Kubernetes takes 256 KiB of annotations. The status annotation is given room of its own. */
const MAX_ANNOTATION_BYTES = 256 * 1024;
const ROOM_FOR_STATUS = 104 * 1024;
/** The status has room for this many taints, however long they are. */
const MAX_TAINTS = 64;
const BYTES_OF_FRAMING = 16;
/** A new value may go a little past the limit, or a full Node would keep a false one. */
export const STRETCH_FOR_VALUES = 1 / 32;

/** A key is stored twice, because managedFields repeats it. */
function sizeOf(id: string, value: string | undefined): number {
  return value === undefined ? 0 : 2 * id.length + Buffer.byteLength(value) + BYTES_OF_FRAMING;
}

export function sizeOfEntries(entries: Entries): number {
  let bytes = 0;
  for (const [id, value] of entries) bytes += sizeOf(id, value);
  return bytes;
}

/**
 * The ids of the changes that there is no room for. What is on the Node keeps its place, and other
 * changes get one in order. An essential change always does.
 */
export function changesWithoutRoom(
  changes: readonly Change[],
  onNode: Entries,
  isEssential: (change: Change) => boolean,
  maxBytes: number,
): string[] {
  const growthOf = ({ id, from, to }: Change) => sizeOf(id, to) - sizeOf(id, from);
  const isAnnotation = (id: string) => splitId(id).kind === 'annotation';
  const annotations = new Map([...onNode].filter(([id]) => isAnnotation(id)));
  let room = maxBytes - sizeOfEntries(onNode);
  let annotationRoom = MAX_ANNOTATION_BYTES - ROOM_FOR_STATUS - sizeOfEntries(annotations);

  const mostGrowth = changes.reduce((sum, change) => sum + Math.max(growthOf(change), 0), 0);
  if (
    mostGrowth <= room &&
    (mostGrowth <= annotationRoom || !changes.some(({ id }) => isAnnotation(id)))
  )
    return [];

  const take = (change: Change) => {
    room -= growthOf(change);
    if (isAnnotation(change.id)) annotationRoom -= growthOf(change);
  };
  const optional = new Set(
    changes.filter((change) => growthOf(change) > 0 && !isEssential(change)),
  );
  for (const change of changes) if (!optional.has(change)) take(change);

  const excess: string[] = [];
  for (const change of optional) {
    const stretched = room + (change.from === undefined ? 0 : maxBytes * STRETCH_FOR_VALUES);
    const limit = isAnnotation(change.id) ? Math.min(stretched, annotationRoom) : stretched;
    if (growthOf(change) > limit) excess.push(change.id);
    else take(change);
  }
  return excess;
}

/** The ids of the new taints that the status might not be able to record. */
export function taintsWithoutRoom(
  changes: readonly Change[],
  published: ReadonlyMap<string, unknown>,
): string[] {
  const added = changes.filter(
    ({ id, to }) => isInSpec(id) && to !== undefined && !published.has(id),
  );
  if (added.length === 0) return [];
  const room = MAX_TAINTS - [...published.keys()].filter(isInSpec).length;
  return added.slice(Math.max(room, 0)).map(({ id }) => id);
}
