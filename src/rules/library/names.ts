import { MACRO_NAMES } from '../macros.js';
import { FUNCTIONS } from './functions.js';

/** What a rule may call. */
export const FUNCTION_NAMES = [
  ...new Set([...FUNCTIONS.map(({ name }) => name), ...MACRO_NAMES]),
].filter((name) => /^[a-z]/i.test(name));

/** The parts of Kubernetes's CEL that no fact calls for, with their functions and names. */
const NOT_OFFERED = {
  URL: 'url isURL getScheme getHost getHostname getPort getEscapedPath getQuery',
  'IP address':
    'ip isIP isCanonical family isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast',
  CIDR: 'cidr isCIDR containsIP containsCIDR masked prefixLength',
  format:
    'format named validate dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix dns1123SubdomainPrefix dns1035LabelPrefix labelValue uri uuid byte date datetime',
  authorizer:
    'authorizer path group serviceAccount resource subresource namespace check allowed reason errored fieldSelector labelSelector',
  'JSON patch': 'jsonpatch escapeKey',
};

export function whyNotOffered(name: string): string | undefined {
  const [library] =
    Object.entries(NOT_OFFERED).find(([, names]) => names.split(' ').includes(name)) ?? [];
  return library && `"${name}" is in Kubernetes's ${library} library, which rules do not have`;
}
