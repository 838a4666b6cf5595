// A Node in memory, for tests of the pure planner. test/cluster checks the same on a real server.
import { isInSpec } from '../../src/model/entries.js';
import { formatTaintRecord, parseTaintRecord } from '../../src/model/taint-record.js';

/** The Node after someone other than the agent sets an entry, or removes it with undefined. */
export function edited(node, id, value, { coOwn = false } = {}) {
  const [entries, managers] = [new Map(node.entries), new Map(node.managers)];
  if (value === undefined) {
    entries.delete(id);
    managers.delete(id);
  } else if (entries.get(id) !== value) {
    entries.set(id, value);
    managers.set(id, isInSpec(id) ? [] : ['other']);
  } else if (coOwn && !isInSpec(id)) managers.set(id, [...new Set([...managers.get(id), 'other'])]);
  return { ...node, entries, managers };
}

/** The Node after a plan, or only its apply, is written, by the rules of server-side apply. */
export function applied(node, plan) {
  const [entries, managers] = [new Map(), new Map()];
  for (const [id, value] of node.entries) {
    const others = node.managers.get(id).filter((name) => name !== 'hostcaps');
    if ((others.length === 0 && !isInSpec(id)) || plan.evictions.includes(id)) continue;
    entries.set(id, value);
    managers.set(id, others);
  }
  for (const [id, value] of plan.entries) {
    const others = entries.get(id) === value ? managers.get(id) : [];
    managers.set(id, isInSpec(id) ? [] : [...others, 'hostcaps']);
    entries.set(id, value);
  }
  const recorded = parseTaintRecord(plan.taintRecord);
  for (const { id, to } of (plan.changes ?? []).filter((change) => isInSpec(change.id))) {
    if (to === undefined) recorded.delete(id);
    else recorded.set(id, to);
  }
  return { entries, managers, status: plan.status, taintRecord: formatTaintRecord(recorded) };
}

/** Whether writing the plan would change anything. */
export function wouldWrite(node, plan) {
  return (
    plan.changes.length > 0 ||
    plan.changesOwnership ||
    plan.status !== node.status ||
    plan.taintRecord !== node.taintRecord
  );
}
