import { BETA_KEYS, isInDomain, NFD_DOMAIN } from './keys.js';

const ISOLATION_DOMAIN = 'node-restriction.kubernetes.io';
const KUBERNETES_DOMAINS = ['kubernetes.io', 'k8s.io'];
const KUBELET_DOMAINS = ['kubelet.kubernetes.io', 'node.kubernetes.io'];
const DEPRECATED_KEYS = new Set(BETA_KEYS.values());

const AUTOSCALER_TAINTS = [
  'ToBeDeletedByClusterAutoscaler',
  'DeletionCandidateOfClusterAutoscaler',
];
const KUBELET_CONDITION = /^(Ready|(Memory|Disk|PID)Pressure|NetworkUnavailable|OutOfDisk)$/i;

const PROVISIONER_DOMAINS = Object.entries({
  Karpenter: ['karpenter.sh', 'karpenter.k8s.aws', 'karpenter.azure.com', 'karpenter.k8s.gcp'],
  EKS: ['eks.amazonaws.com', 'k8s.amazonaws.com', 'vpc.amazonaws.com', 'k8s.aws', 'eksctl.io'],
  AKS: ['kubernetes.azure.com'],
  GKE: ['cloud.google.com', 'gke.io'],
});

/**
 * Why the agent will not write the key, if it will not. This holds under every identity, because
 * the API server puts no such limit on a ServiceAccount.
 */
export function restriction(key: string, allowed: readonly string[]): string | undefined {
  if (isInDomain(key, ISOLATION_DOMAIN)) {
    return `${ISOLATION_DOMAIN} isolates workloads, so a node never sets it for itself`;
  }
  if (DEPRECATED_KEYS.has(key)) return 'deprecated beta keys are never written';
  const owner = ownerOf(key);
  if (owner === undefined || allowed.includes(key)) return undefined;
  return `reserved for ${owner}; list the key in allowRestricted to write it`;
}

/** Kubernetes's controllers add and lift their own taints, so no setting opens those. */
export function taintRestriction(key: string, allowed: readonly string[]): string | undefined {
  if (KUBERNETES_DOMAINS.some((domain) => isInDomain(key, domain)) && !isInDomain(key, NFD_DOMAIN))
    return "taints in Kubernetes's domains are its own";
  if (AUTOSCALER_TAINTS.includes(key)) return 'reserved for Cluster Autoscaler';
  return restriction(key, allowed);
}

export function isKubeletCondition(type: string): boolean {
  return KUBELET_CONDITION.test(type);
}

export function conditionRestriction(type: string, allowed: readonly string[]): string | undefined {
  return isKubeletCondition(type)
    ? "the kubelet's conditions are its own"
    : restriction(type, allowed);
}

/** Who a key is reserved for, if anyone. */
export function ownerOf(key: string): string | undefined {
  const isIn = (domain: string) => isInDomain(key, domain);
  if (BETA_KEYS.has(key) || KUBELET_DOMAINS.some(isIn)) return undefined;
  if (KUBERNETES_DOMAINS.some(isIn)) return 'Kubernetes';
  return PROVISIONER_DOMAINS.find(([, domains]) => domains.some(isIn))?.[0];
}
