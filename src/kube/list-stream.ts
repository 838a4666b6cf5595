import { BadReplyError } from './api-error.js';

/** Well above the 1.5 MiB that etcd stores by default. It only stops a reply that never ends. */
const MAX_OBJECT_MIB = 16;

/** A list is an object, and its items are the objects in its one array. */
const ITEM_DEPTH = 3;

export function requireObjectSize(characters: number): void {
  if (characters > MAX_OBJECT_MIB * 2 ** 20)
    throw new BadReplyError(`it holds an object of more than ${MAX_OBJECT_MIB} MiB`);
}

/**
 * Reads a list one item at a time, and returns its version. The server's cache does not page, so
 * this is what keeps a list of many large objects from filling the memory.
 */
export async function readList(
  chunks: AsyncIterable<string>,
  onItem: (item: object) => void,
): Promise<string> {
  const nesting = new Nesting();
  // All but the items, with a 0 in the place of each.
  let envelope = '';
  let item: string | undefined;
  let count = 0;
  for await (const chunk of chunks) {
    let from = 0;
    for (const edge of nesting.itemEdges(chunk)) {
      if (item === undefined) {
        envelope += `${chunk.slice(from, edge)}0`;
        item = '';
      } else {
        onItem(parse(item + chunk.slice(from, edge)));
        count++;
        item = undefined;
      }
      from = edge;
    }
    if (item === undefined) envelope += chunk.slice(from);
    else item += chunk.slice(from);
    requireObjectSize(envelope.length + (item?.length ?? 0));
  }
  const { items, metadata } = Object(parse(envelope)) as {
    items?: unknown;
    metadata?: { resourceVersion?: unknown } | null;
  };
  // Anything else that is JSON must not pass for an empty list.
  if (
    !Array.isArray(items) ||
    items.length !== count ||
    typeof metadata?.resourceVersion !== 'string'
  )
    throw new BadReplyError('it is not a list of objects');
  return metadata.resourceVersion;
}

function parse(text: string): object {
  try {
    return JSON.parse(text) as object;
  } catch {
    throw new BadReplyError('it is not JSON');
  }
}

/** Follows the brackets of one JSON text across its chunks. */
class Nesting {
  #depth = 0;
  #isInArray = false;
  #isInString = false;
  /** How much of the next chunk an escape has taken. */
  #skip = 0;

  /** The offsets in this chunk at which an item starts or has ended. */
  itemEdges(chunk: string): number[] {
    const edges: number[] = [];
    const marks = /["\\[\]{}]/g;
    marks.lastIndex = this.#skip;
    let reached = this.#skip;
    while (marks.test(chunk)) {
      const at = marks.lastIndex - 1;
      const mark = chunk[at];
      if (mark === '\\') reached = ++marks.lastIndex;
      else if (mark === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString) continue;
      else if (mark === '{' || mark === '[') {
        if (++this.#depth === ITEM_DEPTH - 1) this.#isInArray = mark === '[';
        if (this.#depth === ITEM_DEPTH && this.#isInArray) edges.push(at);
      } else if (this.#depth-- === ITEM_DEPTH && this.#isInArray) edges.push(at + 1);
    }
    this.#skip = Math.max(reached - chunk.length, 0);
    return edges;
  }
}
