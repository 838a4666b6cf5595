export const DOMAIN = 'hostcaps.dev';
export const STATUS_ANNOTATION = `${DOMAIN}/status`;
export const TAINTS_ANNOTATION = `${DOMAIN}/taints`;
export const PAUSED_ANNOTATION = `${DOMAIN}/paused`;
export const IGNORE_ANNOTATION = `${DOMAIN}/ignore`;
/** Set by `nfd adopt`. The agent then takes its entries off NFD's lists whenever they return there. */
export const ADOPTED_ANNOTATION = `${DOMAIN}/nfd-adopted`;
export const STARTUP_TAINT = `${DOMAIN}/not-ready`;
export const GATE_CONDITION = 'HostCapabilitiesReady';
export const HANDLER_PREFIX = `runtime.${DOMAIN}/`;
export const FIELD_MANAGER = 'hostcaps';
export const NFD_DOMAIN = 'feature.node.kubernetes.io';

/** Each standard key that the agent fills, and its deprecated form. */
export const BETA_KEYS: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/arch', 'beta.kubernetes.io/arch'],
  ['kubernetes.io/os', 'beta.kubernetes.io/os'],
  ['node.kubernetes.io/instance-type', 'beta.kubernetes.io/instance-type'],
  ['topology.kubernetes.io/zone', 'failure-domain.beta.kubernetes.io/zone'],
  ['topology.kubernetes.io/region', 'failure-domain.beta.kubernetes.io/region'],
]);

/** Whether the key's prefix is the domain or one of its subdomains. */
export function isInDomain(key: string, domain: string): boolean {
  const prefix = key.slice(0, Math.max(key.indexOf('/'), 0));
  return prefix === domain || prefix.endsWith(`.${domain}`);
}

export function isOwnKey(key: string): boolean {
  return isInDomain(key, DOMAIN);
}
