// The chart's values, as far as they bear on a plan.
import { isMapping } from '../../../config/problem.js';
import type { NodeClass } from '../../../model/node.js';

export interface ValuesRule {
  labels?: object;
  labelsFrom?: string;
  annotations?: object;
  resources?: object;
  taints?: { key: string }[];
  conditions?: { type: string }[];
}

interface ValuesPool {
  labels?: object;
  rules?: ValuesRule[];
}

/** They have passed the chart's schema. */
export interface HelmValues {
  config?:
    | (ValuesPool & {
        allowRestricted?: string[];
        nodeClass?: NodeClass;
        pools?: ValuesPool[];
        nfd?: { labels?: boolean; objects?: boolean; taints?: boolean };
        liftTaint?: boolean;
      })
    | null;
  admissionPolicy?: {
    enabled?: boolean | null;
    extraKeys?: string[] | null;
    extraDomains?: string[] | null;
  } | null;
  nfdCrds?: { enabled?: boolean } | null;
  cloud?: string | null;
  criSocket?: string | null;
  extraHostPaths?: string[] | null;
  extraEnv?: { name: string; value?: string }[] | null;
}

/** As Helm merges several files: maps key by key, while a later list, scalar or null replaces. */
export function mergeValues(earlier: unknown, later: unknown): unknown {
  if (!isMapping(earlier) || !isMapping(later)) return later;
  const merged = new Map(Object.entries(earlier));
  for (const [key, value] of Object.entries(later))
    merged.set(key, mergeValues(merged.get(key), value));
  return Object.fromEntries(merged);
}
