/** A source for the planner. Its built-in keys are those that have its name in them. */
export function source(name, state, labels = {}, { at = 0, ...more } = {}) {
  const reading = state && {
    state,
    labels: new Map(Object.entries(labels)),
    unknown: [],
    withheld: [],
    ...more,
  };
  return {
    name,
    declares: (key) => name !== 'config' && key.includes(name),
    givesAnyKey: /^(config|rule:)/.test(name),
    reading,
    at,
  };
}

/** The Node after someone other than the agent sets a label, or removes it with undefined. */
export function edited(node, key, value, { coOwn = false } = {}) {
  const [labels, managers] = [new Map(node.entries), new Map(node.managers)];
  if (value === undefined) {
    labels.delete(key);
    managers.delete(key);
  } else if (labels.get(key) !== value) {
    labels.set(key, value);
    managers.set(key, ['other']);
  } else if (coOwn) managers.set(key, [...new Set([...managers.get(key), 'other'])]);
  return { ...node, entries: labels, managers };
}

/** The Node after a plan is written, by the rules of server-side apply that test/cluster relies on. */
export function applied(node, plan) {
  const [labels, managers] = [new Map(), new Map()];
  for (const [key, value] of node.entries) {
    const others = node.managers.get(key).filter((name) => name !== 'hostcaps');
    if (others.length === 0 || plan.evictions.includes(key)) continue;
    labels.set(key, value);
    managers.set(key, others);
  }
  for (const [key, value] of plan.entries) {
    managers.set(key, [...(labels.get(key) === value ? managers.get(key) : []), 'hostcaps']);
    labels.set(key, value);
  }
  return { entries: labels, managers, status: plan.status };
}
