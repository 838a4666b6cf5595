import { BadReplyError } from '../../kube/api-error.js';
import { jsonBytes } from '../../model/text.js';
import type { Reading } from '../../probes/reading.js';
import {
  NODE_NAME_LABEL,
  WORKER_ANNOTATION,
  type NfdObject,
  type ObjectFacts,
} from '../objects/readings.js';

// For each kind. They keep an agent within the memory of a small pod.
const MAX_OBJECTS = 1000;
const MAX_OBJECT_KIB = 512;
const MAX_TOTAL_KIB = 4096;

interface Kept {
  item: NfdObject;
  bytes: number;
  /** Its size, if it was left out only because the others fill the room. */
  wanted?: number;
}

/** What evaluation needs of the objects of one kind, within fixed limits. */
export class ObjectSet {
  readonly #kept = new Map<string, Kept>();
  #bytes = 0;
  /** The set that this one replaces, while it is being filled. */
  #earlier: ObjectSet | undefined;
  #reading: { state: 'ok'; facts: ObjectFacts } | undefined;

  constructor(earlier?: ObjectSet) {
    this.#earlier = earlier;
  }

  add(object: NfdObject): void {
    const id = idOf(object);
    if (isWorkersOwn(object)) return this.delete(object);
    if (!this.#kept.has(id) && this.#kept.size >= MAX_OBJECTS)
      throw new BadReplyError(`it has more than ${MAX_OBJECTS} objects`);
    const old = (this.#earlier ?? this).#kept.get(id)?.item;
    this.#bytes -= this.#kept.get(id)?.bytes ?? 0;
    const kept = withinLimits(trimmed(object), MAX_TOTAL_KIB * 1024 - this.#bytes);
    if (old && JSON.stringify(old) === JSON.stringify(kept.item)) kept.item = old;
    this.#kept.set(id, kept);
    this.#bytes += kept.bytes;
  }

  delete(object: NfdObject): void {
    const id = idOf(object);
    this.#bytes -= this.#kept.get(id)?.bytes ?? 0;
    this.#kept.delete(id);
  }

  /** Whether an object that was left out would now fit. */
  get hasRoomAgain(): boolean {
    const room = MAX_TOTAL_KIB * 1024 - this.#bytes;
    return [...this.#kept.values()].some(({ wanted = Infinity }) => wanted <= room);
  }

  /** The same value for as long as the objects are the same, also from one set to the next. */
  takeReading(): Reading {
    const last = (this.#earlier ?? this).#reading;
    this.#earlier = undefined;
    const items = Array.from(this.#kept.values(), ({ item }) => item);
    const before = new Set(last?.facts.items);
    const isSame = before.size === items.length && items.every((item) => before.has(item));
    return (this.#reading = last && isSame ? last : { state: 'ok', facts: { items } });
  }
}

function idOf(object: NfdObject): string {
  const { name, namespace = '' } = Object(object.metadata) as Partial<NfdObject['metadata']>;
  if (typeof name !== 'string') throw new BadReplyError('it has an object with no name');
  return `${namespace}/${name}`;
}

/** NFD's own worker stores all that it knows of the host, and evaluation would ignore that. */
function isWorkersOwn({ metadata: { labels, annotations } }: NfdObject): boolean {
  return labels?.[NODE_NAME_LABEL] !== undefined && annotations?.[WORKER_ANNOTATION] !== undefined;
}

function trimmed({ metadata: { name, namespace }, spec }: NfdObject): NfdObject {
  return { metadata: { name, namespace }, spec };
}

function withinLimits(item: NfdObject, room: number): Kept {
  const leftOut = (unreadable: string, wanted?: number): Kept => ({
    item: { metadata: item.metadata, unreadable },
    bytes: 0,
    wanted,
  });
  let bytes: number;
  try {
    bytes = jsonBytes(item.spec ?? null);
  } catch {
    return leftOut('its spec is nested too deeply');
  }
  if (bytes > MAX_OBJECT_KIB * 1024) return leftOut(`its spec is over ${MAX_OBJECT_KIB} KiB`);
  if (bytes > room)
    return leftOut(`the objects of its kind are over ${MAX_TOTAL_KIB} KiB together`, bytes);
  return { item, bytes };
}
