import * as v from 'valibot';
import { keyProblem } from '../labels/syntax.js';
import { parseDuration } from './duration.js';
import { nearest } from './nearest.js';

const MAX_LABELS = 5000;
const DAY_MS = 24 * 3600_000;

const text = v.string('expected a single value');
const trimmed = v.pipe(text, v.trim());

/** A key with nothing under it, as when every entry is commented out. */
function orEmpty(empty: unknown) {
  return v.transform((input: unknown) =>
    ['', 'null', '~'].includes(input as string) ? empty : input,
  );
}

const mapping = v.pipe(
  v.unknown(),
  orEmpty({}),
  v.custom<Record<string, unknown>>(
    (input) => typeof input === 'object' && input !== null && !Array.isArray(input),
    'expected keys and values, as in "key: value"',
  ),
);

function section<Entries extends v.ObjectEntries>(entries: Entries) {
  const unknownKey = ({ input }: v.BaseIssue<unknown>) =>
    `unknown key; did you mean ${nearest(String(input), Object.keys(entries))}?`;
  return v.pipe(mapping, v.strictObject(entries, unknownKey));
}

function list<Item extends v.GenericSchema>(item: Item) {
  return v.pipe(v.unknown(), orEmpty([]), v.array(item, 'expected a list, as in [a, b]'));
}

function duration(minimum: number) {
  return v.pipe(
    trimmed,
    v.transform(parseDuration),
    v.number('expected a duration with a unit, as in 90s, 5m or 1h30m'),
    v.minValue(minimum, `must be at least ${minimum}ms`),
    v.maxValue(DAY_MS, 'must be at most 24h'),
  );
}

export function configSchema(probeNames: readonly string[]) {
  const probeName = v.pipe(
    trimmed,
    v.toLowerCase(),
    v.picklist(
      probeNames,
      ({ input }) =>
        `unknown probe "${String(input)}"; did you mean ${nearest(String(input), probeNames)}?`,
    ),
  );
  const exactKey = v.pipe(
    trimmed,
    v.check(
      (key) => !keyProblem(key),
      ({ input }) => `expected an exact label key; ${keyProblem(input)}`,
    ),
  );
  // A label that Kubernetes would reject is skipped later, so that it costs only itself.
  const labels = v.pipe(
    mapping,
    v.transform((entries) => new Map(Object.entries(entries))),
    v.maxSize(MAX_LABELS, `has more than ${MAX_LABELS} labels`),
    v.map(text, text),
  );
  return section({
    interval: v.exactOptional(duration(100)),
    removalGrace: v.exactOptional(duration(0)),
    probes: v.exactOptional(section({ disable: v.exactOptional(list(probeName)) })),
    labels: v.exactOptional(labels),
    allowRestricted: v.exactOptional(list(exactKey)),
  });
}
