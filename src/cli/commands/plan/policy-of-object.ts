// Reads the keys and domains back from a ValidatingAdmissionPolicy that the chart has rendered.
import type { V1ValidatingAdmissionPolicy } from '@kubernetes/client-node';
import { STARTUP_TAINT } from '../../../model/keys.js';
import type { Policy } from './policy.js';

const LIST_OF_DOMAINS = /(\["\.[^\]]*\])\.exists\(d,/;

/** The chart has other policies, for Events and for reports. */
export function isPolicyOnNodes({ spec }: V1ValidatingAdmissionPolicy): boolean {
  return (
    spec?.matchConstraints?.resourceRules?.some(({ resources }) =>
      resources?.includes('nodes/status'),
    ) ?? false
  );
}

/** Throws if it is not in the form that this version's chart gives it. */
export function policyOfObject({ spec }: V1ValidatingAdmissionPolicy): Policy {
  const variables = new Map(spec?.variables?.map(({ name, expression }) => [name, expression]));
  const setOf = (name: string) =>
    new Set(
      [...variables]
        .filter(([variable]) => variable.startsWith(`named_${name}_`))
        .flatMap(([, json]) => Object.keys(JSON.parse(json) as object)),
    );
  const domainsIn = (variable: string) => {
    const [, list = '[]'] = LIST_OF_DOMAINS.exec(variables.get(variable) ?? '') ?? [];
    return (JSON.parse(list) as string[]).map((suffix) => suffix.slice(1));
  };

  const [domains, retired] = [domainsIn('guarded_labels'), setOf('retired')];
  if (domains.length === 0 || !variables.has('named_conditions_0'))
    throw new Error('it comes from another version of the chart');
  const lifts = variables.get('removableTaints')?.includes(`'${STARTUP_TAINT}'`) ?? false;
  return {
    named: {
      label: setOf('labels'),
      annotation: setOf('annotations'),
      resource: setOf('capacity'),
      condition: setOf('conditions'),
      taint: setOf('taints'),
    },
    domains,
    taintDomains: domainsIn('writableTaints'),
    isOpen: variables.has('restricted_labels'),
    mayLift: (key) => (key === STARTUP_TAINT ? lifts : retired.has(key)),
  };
}
