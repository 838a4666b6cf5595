// From a probe's facts to its labels.
import { keySet, type KeySet } from '../model/key-set.js';
import { DOMAIN } from '../model/keys.js';
import type { Skipped } from '../model/skipped.js';
import type { Offer, Source } from '../model/source.js';
import { toLabelValue } from '../model/syntax.js';
import type { LabelValue, Probe } from './probe.js';

export function fullKey(key: string): string {
  return key.includes('/') ? key : `${DOMAIN}/${key}`;
}

const keysByLabels = new WeakMap<object, KeySet>();

/** The keys that a probe speaks for. */
export function keysOf({ labels }: Probe): KeySet {
  const keys =
    keysByLabels.get(labels) ??
    keySet(
      labels.flatMap((label) => ('members' in label ? [] : fullKey(label.key))),
      labels.flatMap((label) => ('members' in label ? familyPrefix(label) : [])),
    );
  keysByLabels.set(labels, keys);
  return keys;
}

/** The definition that gives a key, and for a family the member's name. */
export function findLabel(
  { labels }: Probe,
  key: string,
): [label: Probe['labels'][number], member: string] | undefined {
  const label = labels.find((each) =>
    'members' in each ? key.startsWith(familyPrefix(each)) : key === fullKey(each.key),
  );
  return label && [label, key.slice(familyPrefix(label).length)];
}

export function labelsOf(probe: Probe, facts: object) {
  const values: [string, LabelValue][] = [];
  const withheld: Skipped[] = [];
  for (const label of probe.labels) {
    if (!('members' in label)) {
      const value = label.value
        ? label.value(facts)
        : (Reflect.get(facts, label.fact) as LabelValue);
      values.push([fullKey(label.key), value]);
      continue;
    }
    const prefix = familyPrefix(label);
    for (const [name, value] of label.members(facts)) values.push([prefix + name, value]);
    for (const { name, reason, message } of label.withheld?.(facts) ?? [])
      withheld.push({ key: prefix + name, source: probe.name, reason, message });
  }
  return { ...sortOut(values), withheld };
}

/** Text that leaves no valid value, such as "???", is as good as unknown. */
export function sortOut(values: [string, LabelValue][]): Pick<Source, 'offers' | 'unknown'> {
  const [offers, unknown]: [Offer[], string[]] = [[], []];
  for (const [key, given] of values) {
    if (given === undefined) continue;
    const value = given === null ? '' : toLabelValue(String(given));
    if (value) offers.push({ kind: 'label', key, value });
    else unknown.push(key);
  }
  return { offers, unknown: keySet(unknown) };
}

function familyPrefix(family: { key: string }): string {
  return fullKey(family.key).replace(/[A-Z][A-Z_-]*$/, '');
}
