// Puts what a probe knew and saw about one label into words.
import type { Account } from '../model/source.js';
import { clipped } from '../model/text.js';
import { findLabel } from './labels.js';
import type { Probe } from './probe.js';
import type { Reading } from './reading.js';

const MAX_LINES = 8;
const MAX_LINE_LENGTH = 200;

export function accountOfLabel(probe: Probe, reading: Reading | undefined, key: string): Account {
  const [label, member = ''] = findLabel(probe, key) ?? [];
  if (!label || !reading) return { evidence: [] };
  const { facts, evidence } = reading;
  const {
    whyNot,
    lines = facts
      ? [describeFact(`${probe.name}.${label.fact}`, Reflect.get(facts, label.fact))]
      : [],
    subjects = [label.fact],
  } = (facts && 'members' in label && label.explain?.(facts, member)) || {};

  const filed = subjects.flatMap((subject) => evidence?.linesAbout(subject) ?? []);
  const seen = filed.length > 0 ? filed : (evidence?.linesAbout('') ?? []);
  const more = seen.length > MAX_LINES ? [`and ${seen.length - MAX_LINES} more`] : [];
  return {
    whyNot,
    evidence: [
      ...lines,
      ...seen.slice(0, MAX_LINES).map((line) => clipped(line, MAX_LINE_LENGTH)),
      ...more,
    ],
  };
}

export function describeFact(name: string, value: unknown): string {
  if (value === null) return `${name} is unknown`;
  return value === undefined
    ? `${name} is absent`
    : clipped(`${name} = ${JSON.stringify(value)}`, MAX_LINE_LENGTH);
}
