// The policy that the chart would render. It follows templates/_keys.tpl and admission-policy.yaml.
import {
  BETA_KEYS,
  DOMAIN,
  GATE_CONDITION,
  NFD_DOMAIN,
  STARTUP_TAINT,
} from '../../../model/keys.js';
import type { HelmValues, ValuesRule } from './helm-values.js';
import type { Policy } from './policy.js';

const WRITTEN_OUT_KEY = /[{,]\s*(?:\?\s*)?["']([\w./-]+)["']\s*:/g;

/** `wasAllowed` says which taints the release before could write or remove, and so this one can remove. */
export function policyOfValues(
  { config, admissionPolicy }: HelmValues,
  wasAllowed: (taint: string) => boolean,
): Policy | undefined {
  // A null takes the chart's default away.
  if (
    admissionPolicy === null ||
    admissionPolicy?.enabled === null ||
    admissionPolicy?.enabled === false
  )
    return undefined;
  const [extraKeys, extraDomains] = [
    admissionPolicy?.extraKeys ?? [],
    admissionPolicy?.extraDomains ?? [],
  ];
  const { allowRestricted = [], nodeClass, pools = [], nfd = {}, liftTaint = false } = config ?? {};
  const parts = [config ?? {}, ...pools];
  const rules = parts.flatMap((part) => part.rules ?? []);
  const keysIn = (field: 'labels' | 'annotations' | 'resources', holders: readonly ValuesRule[]) =>
    holders.flatMap((holder) => Object.keys(holder[field] ?? {}));

  const labels = [
    ...extraKeys,
    ...allowRestricted,
    ...(nodeClass ? [`${nodeClass.group}/${nodeClass.kind.toLowerCase()}`] : []),
    ...keysIn('labels', [...parts, ...rules]),
    ...rules.flatMap(({ labelsFrom = '' }) =>
      Array.from(labelsFrom.matchAll(WRITTEN_OUT_KEY), ([, key = '']) => key),
    ),
  ];
  const taints = rules.flatMap((rule) => rule.taints ?? []).map(({ key }) => key);
  const hasTaints = taints.length > 0 || Boolean(nfd.taints);
  const conditions = rules.flatMap((rule) => rule.conditions ?? []).map(({ type }) => type);
  const domains = [DOMAIN, ...extraDomains];
  return {
    named: {
      label: new Set(labels.filter((key) => !BETA_KEYS.has(key))),
      annotation: new Set([...extraKeys, ...keysIn('annotations', rules)]),
      resource: new Set(
        [...extraKeys, ...keysIn('resources', rules)].filter((key) => key.includes('/')),
      ),
      condition: new Set([GATE_CONDITION, ...conditions]),
      taint: new Set(hasTaints ? [...taints, ...extraKeys] : []),
    },
    domains:
      nfd.labels || nfd.objects ? [...domains, NFD_DOMAIN, 'profile.node.kubernetes.io'] : domains,
    taintDomains: hasTaints ? [...domains, ...(nfd.taints ? [NFD_DOMAIN] : [])] : [],
    isOpen: Boolean(nfd.objects),
    mayLift: (key) => (key === STARTUP_TAINT ? liftTaint : wasAllowed(key)),
  };
}
