// The annotations in which Node Feature Discovery lists what it owns on a Node.
import { entryId, type Entries } from '../model/entries.js';
import type { Kind } from '../model/entry-kinds.js';
import { NFD_DOMAIN } from '../model/keys.js';

// A named instance of NFD puts its name in front.
const TRACKING_ID = /^annotation:((?:[^/]+\.)?nfd\.node\.kubernetes\.io\/(.+))$/;

const KINDS = new Map<string | undefined, Kind>([
  ['feature-labels', 'label'],
  ['feature-annotations', 'annotation'],
  ['extended-resources', 'resource'],
  ['taints', 'taint'],
]);

/** An item is a key, which may lack NFD's domain, or a taint as KEY=VALUE:EFFECT. */
function idOf(kind: Kind, item: string): string {
  if (kind === 'taint') return entryId(kind, item.replace(/=[^:]*/, ''));
  return entryId(kind, item.includes('/') ? item : `${NFD_DOMAIN}/${item}`);
}

function lists(entries: Entries) {
  return [...entries].flatMap(([id, list]) => {
    const [, annotation, name] = TRACKING_ID.exec(id) ?? [];
    const kind = KINDS.get(name);
    if (!annotation || !kind) return [];
    const items = list
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);
    return [{ annotation, items: items.map((item) => ({ item, id: idOf(kind, item) })) }];
  });
}

/** Each annotation, and the ids of the entries in it. */
export function nfdTracking(entries: Entries): [annotation: string, ids: string[]][] {
  return lists(entries).map(({ annotation, items }) => [annotation, items.map(({ id }) => id)]);
}

/** A merge patch of the annotations. An empty list is removed, as NFD cannot read one of taints. */
export function nfdTrackingWithout(entries: Entries, ids: ReadonlySet<string>) {
  const changed = lists(entries).filter(({ items }) => items.some(({ id }) => ids.has(id)));
  return Object.fromEntries(
    changed.map(({ annotation, items }) => [
      annotation,
      items.flatMap(({ id, item }) => (ids.has(id) ? [] : item)).join(',') || null,
    ]),
  );
}
