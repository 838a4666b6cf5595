// managedFields has one owner for the whole list of taints, so an annotation lists the agent's own.
import { entryId, taintsIn, type Entries } from './entries.js';
import { formatTaint } from './taints.js';

const ITEM = /^([^=:]+)(?:=([^:]*))?(:\w+)$/;

/** The annotation's text, in kubectl's notation. With no taints there is no annotation. */
export function formatTaintRecord(taints: Entries): string | undefined {
  return taintsIn(taints).map(formatTaint).toSorted().join() || undefined;
}

/** Leaves out any item that is damaged. */
export function parseTaintRecord(text: string | undefined): Map<string, string> {
  const taints = new Map<string, string>();
  for (const item of text?.split(',') ?? []) {
    const [, key, value = '', effect] = ITEM.exec(item) ?? [];
    if (key) taints.set(entryId('taint', key + effect), value);
  }
  return taints;
}
