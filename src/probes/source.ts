import { messageOf } from '../model/errors.js';
import { ANY_LABEL, NO_KEYS } from '../model/key-set.js';
import { defineSource, type Source } from '../model/source.js';
import { accountOfLabel } from './account.js';
import { keysOf, labelsOf } from './labels.js';
import type { Probe } from './probe.js';
import { soundFacts, type Reading } from './reading.js';

/** Facts are never changed, and like hosts share theirs, so their labels are worked out once. */
const bySoundFacts = new WeakMap<object, { probe: Probe; sources: Source[] }>();

/** The probe's own source, and one for each file that it lists. */
export function probeSources(probe: Probe, reading: Reading | undefined): Source[] {
  const facts =
    probe.files || reading?.evidence || reading?.error ? undefined : soundFacts(reading);
  const known = facts && bySoundFacts.get(facts);
  if (known?.probe === probe) return known.sources;
  try {
    const sources = sourcesOf(probe, reading);
    if (facts) bySoundFacts.set(facts, { probe, sources });
    return sources;
  } catch (error) {
    // Only a snapshot that was edited by hand has facts that no label can be made from.
    return sourcesOf(probe, { state: 'failed', error: messageOf(error) });
  }
}

function sourcesOf(probe: Probe, reading: Reading | undefined): Source[] {
  const builtIn = keysOf(probe);
  const { state = 'pending', error, facts } = reading ?? {};
  const { name } = probe;
  const common = { name, state, error, facts, builtIn } as const;
  const isSound = state === 'ok' && facts !== undefined;

  if (probe.files) {
    // Until the folder has been listed, a file in it could give anything.
    const folder = defineSource({ ...common, kind: 'file', keys: isSound ? NO_KEYS : ANY_LABEL });
    return [folder, ...(isSound ? probe.files(facts, reading?.evidence) : [])];
  }
  return [
    defineSource({
      ...common,
      kind: 'probe',
      keys: builtIn,
      accountOf: (id) => accountOfLabel(probe, reading, id),
      ...(facts && labelsOf(probe, facts)),
      ...(isSound ? { via: probe.via?.(facts) } : state !== 'disabled' && { unknown: builtIn }),
    }),
  ];
}
