import { CoordinationV1Api, type V1ObjectMeta, type V1PodSpec } from '@kubernetes/client-node';
import type { Fleet } from '../kube/fleet.js';
import { daemonSets, deployments, livePods, qualifiedName } from '../kube/workloads.js';

const LEASE = 'nfd-master.nfd.kubernetes.io';
const MASTER = /(^|[/-])(nfd|node-feature-discovery)-master($|[-:@])/;

/** The marks that a tool leaves in labels, annotations or field managers. */
const KEEPERS = [
  ['Argo CD', /^argocd[.-]/],
  ['Flux', /toolkit\.fluxcd\.io\/|^(helm|kustomize)-controller$/],
  ['Fleet', /^objectset\.rio\.cattle\.io\//],
  ['Config Sync', /^(configsync|configmanagement)\.gke\.io/],
] as const;

export interface NfdMasters {
  /** Whatever runs NFD's master, or would start it. */
  running: string[];
  /** The masters at zero replicas that something else may scale up again. */
  keptBy: { master: string; keeper: string }[];
}

function isMaster(metadata: V1ObjectMeta | undefined, pod: V1PodSpec | undefined): boolean {
  return [
    metadata?.name,
    metadata?.labels?.app,
    ...(pod?.containers.flatMap(({ name, command = [] }) => [name, ...command]) ?? []),
  ].some((word) => MASTER.test(word ?? ''));
}

function keeperOf({ ownerReferences, labels, annotations, managedFields = [] }: V1ObjectMeta = {}) {
  const [owner] = ownerReferences ?? [];
  if (owner) return `the operator of ${owner.kind} ${owner.name}`;
  const marks = [
    ...Object.keys({ ...labels, ...annotations }),
    ...managedFields.map(({ manager = '' }) => manager),
  ];
  return KEEPERS.find(([, pattern]) => marks.some((mark) => pattern.test(mark)))?.[0];
}

export async function findNfdMasters(fleet: Fleet): Promise<NfdMasters> {
  const found: string[] = [];
  const keptBy: NfdMasters['keptBy'] = [];
  const note = (kind: string, metadata: V1ObjectMeta | undefined, pod: V1PodSpec | undefined) => {
    if (isMaster(metadata, pod)) found.push(`${kind} ${qualifiedName(metadata)}`);
  };
  for await (const { metadata, spec } of deployments(fleet)) {
    const keeper = isMaster(metadata, spec?.template.spec) && keeperOf(metadata);
    if (spec?.replicas !== 0) note('Deployment', metadata, spec?.template.spec);
    else if (keeper) keptBy.push({ master: `Deployment ${qualifiedName(metadata)}`, keeper });
  }
  for await (const { metadata, spec } of daemonSets(fleet))
    note('DaemonSet', metadata, spec?.template.spec);
  for await (const { metadata, spec } of livePods(fleet)) note('Pod', metadata, spec);

  // A master outside the cluster shows only here.
  const { items } = await fleet
    .api(CoordinationV1Api)
    .listLeaseForAllNamespaces({ fieldSelector: `metadata.name=${LEASE}` });
  for (const { metadata, spec } of items) {
    const heldUntil =
      Number(new Date(spec?.renewTime ?? 0)) + (spec?.leaseDurationSeconds ?? 0) * 1000;
    if (spec?.holderIdentity && heldUntil > Date.now())
      found.push(`Lease ${qualifiedName(metadata)}`);
  }
  return { running: found, keptBy };
}
