import { anyOfKinds } from '../../model/key-set.js';
import { defineSource, type Source } from '../../model/source.js';
import type { HostFacts } from '../../probes/reading.js';
import { OBJECT_READINGS } from './readings.js';

export interface NfdObjects {
  /** The paths of the facts that the objects among these readings use. */
  reads(facts: HostFacts): ReadonlySet<string>;
  /** `probed` has each probe's source, in the state that the config leaves it. */
  sources(facts: HostFacts, probed: readonly Source[], nodeName: string | undefined): Source[];
}

export function nfdObjects({ taints = false }: { taints?: boolean }): NfdObjects {
  const keys = anyOfKinds([
    'label',
    'annotation',
    'resource',
    ...(taints ? ['taint' as const] : []),
  ]);
  return {
    reads: () => new Set(),
    sources: (facts) =>
      OBJECT_READINGS.map((name) => {
        const { state = 'pending', error } = facts.get(name) ?? {};
        return defineSource({ name, kind: 'object', keys, state, error });
      }),
  };
}
