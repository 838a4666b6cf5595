// A Node may have one key with several effects, so a taint's entry has the key KEY:EFFECT.
import { keyProblem, valueProblem } from './syntax.js';

export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export function taintKey(key: string, effect: string): string {
  return `${key}:${effect}`;
}

export function toTaint(entryKey: string, value?: string): Taint {
  const colon = entryKey.includes(':') ? entryKey.lastIndexOf(':') : entryKey.length;
  return {
    key: entryKey.slice(0, colon),
    ...(value && { value }),
    effect: entryKey.slice(colon + 1),
  };
}

/** In kubectl's notation. */
export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

/** Why Kubernetes would reject the taint, if it would. */
export function taintProblem({ key, value = '', effect }: Taint): string | undefined {
  if (!TAINT_EFFECTS.some((known) => known === effect))
    return `the effect must be one of ${TAINT_EFFECTS.join(', ')}`;
  return keyProblem(key) ?? valueProblem(value);
}
