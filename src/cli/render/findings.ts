import { idOfSkipped } from '../../model/skipped.js';
import type { Plan } from '../../plan/evaluate.js';
import { table } from './terminal.js';

/** Tables of skipped keys and of sources that gave no full answer; none where all is well. */
export function findingTables({ skipped, sources }: Plan): string[] {
  const skippedRows = skipped.map((entry) => [
    idOfSkipped(entry),
    entry.source,
    entry.reason,
    entry.message,
  ]);
  const sourceRows = sources.flatMap(({ name, state, error = '' }) =>
    state === 'ok' ? [] : [[name, state, error]],
  );
  return [
    skippedRows.length > 0 &&
      table(['SKIPPED', 'SOURCE', 'REASON', 'DETAIL'], skippedRows, () => ['yellow']),
    sourceRows.length > 0 &&
      table(['SOURCE', 'STATE', 'DETAIL'], sourceRows, ([, state]) => [
        undefined,
        state === 'failed' ? 'red' : 'dim',
      ]),
  ].filter((text) => text !== false);
}
