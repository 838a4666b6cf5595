// Which workloads would lose or gain Nodes, and which running pods would be evicted.
import type {
  V1ObjectMeta,
  V1PersistentVolume,
  V1Pod,
  V1PodSpec,
  V1RuntimeClass,
} from '@kubernetes/client-node';
import { valueAt } from '../../../config/problem.js';
import { ApiError } from '../../../kube/api-error.js';
import { isFinished, isOldRevision } from '../../../kube/dependents.js';
import type { Fleet } from '../../../kube/fleet.js';
import { qualifiedName } from '../../../kube/workloads.js';
import { compareText } from '../../../model/collections.js';
import { WORKLOAD_KINDS } from '../../../schedule/kinds.js';
import { needsOf, type Needs, type PodOrigin } from '../../../schedule/needs.js';
import { ofTerm } from '../../../schedule/requirements.js';
import { extendedRequestsOf } from '../../../schedule/resources.js';
import { evictionOf, type Eviction } from './evictions.js';
import type { Shift, Sites } from './placement.js';

const LIVE = { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' };
/** An owner comes before what it makes, and stands for it. */
const OWNERS_FIRST = ['CronJob', 'Deployment'];

export interface Impact {
  workloads: ({ kind: string; name: string } & Shift)[];
  evictions: Eviction[];
  /** The kinds that could not be listed, each with the reason. */
  unlisted: string[];
}

export async function impactOn(fleet: Fleet, sites: Sites): Promise<Impact> {
  const impact: Impact = { workloads: [], evictions: [], unlisted: [] };
  if (!sites.isTouched) return impact;
  const search = new Search(fleet, sites, impact);
  await search.runtimeClasses();
  await search.controllers();
  await Promise.all([search.volumes(), search.pods()]);

  const harm = ({ loses, mayLose, after }: Shift) =>
    loses.length > 0 ? (after === 0 ? 3 : 2) : Number(mayLose.length > 0);
  impact.workloads.sort(
    (a, b) => harm(b) - harm(a) || compareText(a.kind, b.kind) || compareText(a.name, b.name),
  );
  impact.evictions.sort((a, b) => compareText(a.pod, b.pod));
  impact.unlisted.sort();
  return impact;
}

class Search {
  readonly #fleet: Fleet;
  readonly #sites: Sites;
  readonly #impact: Impact;
  /** Null if they could not be listed. */
  #classes: Map<string, V1RuntimeClass> | null = new Map();
  /** The uids of the controllers that have been judged. */
  readonly #judged = new Set<string>();
  readonly #daemonSets = new Map<string, Needs>();
  /** By all of a spec that bears on its Node, since most workloads are alike in that. */
  readonly #shifts = new Map<string, Shift | undefined>();

  constructor(fleet: Fleet, sites: Sites, impact: Impact) {
    this.#fleet = fleet;
    this.#sites = sites;
    this.#impact = impact;
  }

  async runtimeClasses(): Promise<void> {
    const isListed = await this.#each(
      'RuntimeClass',
      '/apis/node.k8s.io/v1/runtimeclasses',
      (item: V1RuntimeClass) => this.#classes?.set(item.metadata?.name ?? '', item),
    );
    if (!isListed) this.#classes = null;
  }

  async controllers(): Promise<void> {
    const kinds = WORKLOAD_KINDS.filter(({ kind }) => kind !== 'Pod');
    for (const isOwner of [true, false]) {
      const lists = kinds
        .filter(({ kind }) => OWNERS_FIRST.includes(kind) === isOwner)
        .map(({ kind, apiPath, resource, specAt }) =>
          this.#each(kind, `${apiPath}/${resource}`, (item: object) =>
            this.#controller(kind, item, valueAt(item, specAt) as V1PodSpec | undefined),
          ),
        );
      await Promise.all(lists);
    }
  }

  /** A volume that loses a Node takes its pods with it. Taints are nothing to it. */
  async volumes(): Promise<void> {
    await this.#each(
      'PersistentVolume',
      '/api/v1/persistentvolumes',
      ({ metadata, spec }: V1PersistentVolume) => {
        const required = spec?.nodeAffinity?.required;
        if (!required) return;
        const affinity = {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required },
        };
        const asPod = { containers: [], affinity, tolerations: [{ operator: 'Exists' }] };
        this.#judge('PersistentVolume', metadata, asPod, { isAdmitted: true });
      },
    );
  }

  async pods(): Promise<void> {
    const judge = ({ metadata = {}, spec }: V1Pod) => {
      // A static pod runs on, whatever becomes of its mirror.
      if (!spec || metadata.deletionTimestamp || metadata.ownerReferences?.[0]?.kind === 'Node')
        return;
      if (!this.#isStoodFor(metadata)) this.#judge('Pod', metadata, spec, { isAdmitted: true });
      const site = this.#sites.byName.get(spec.nodeName ?? '');
      const daemonSet = this.#daemonSets.get(controllerOf(metadata));
      const eviction = site && evictionOf(metadata, spec, daemonSet, site);
      if (eviction) this.#impact.evictions.push(eviction);
    };
    await this.#each('Pod', '/api/v1/pods', judge, LIVE);
  }

  #controller(kind: string, item: { metadata?: V1ObjectMeta }, spec: V1PodSpec | undefined): void {
    const { metadata = {} } = item;
    const isIdle =
      (kind === 'Job' && isFinished(item)) || (kind === 'ReplicaSet' && isOldRevision(item));
    if (!spec || isIdle) return;
    const isDaemon = kind === 'DaemonSet';
    if (!this.#isStoodFor(metadata)) this.#judge(kind, metadata, spec, { isDaemon });
    this.#judged.add(metadata.uid ?? '');
    // Its controller goes by the template alone, to which no RuntimeClass has been added.
    if (isDaemon)
      this.#daemonSets.set(metadata.uid ?? '', needsOf(spec, { isDaemon, runtimeClass: null }));
  }

  #isStoodFor(metadata: V1ObjectMeta): boolean {
    return this.#judged.has(controllerOf(metadata));
  }

  #judge(
    kind: string,
    metadata: V1ObjectMeta | undefined,
    spec: V1PodSpec,
    origin: PodOrigin,
  ): void {
    const {
      nodeName,
      nodeSelector,
      affinity,
      tolerations,
      runtimeClassName = '',
      hostNetwork,
      overhead,
    } = spec;
    const spread = (spec.topologySpreadConstraints ?? [])
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule' && !nodeName)
      .map(({ topologyKey }) => ({ key: topologyKey, operator: 'Exists' }));
    const shift = () => {
      const runtimeClass = this.#classes && this.#classes.get(runtimeClassName);
      const needs = needsOf(spec, { ...origin, runtimeClass });
      if (spread.length > 0) needs.required.push(...ofTerm({ matchExpressions: spread }));
      return this.#sites.shiftOf(needs, nodeName || undefined);
    };
    const key = nodeName
      ? undefined
      : JSON.stringify([
          [origin, nodeSelector, affinity?.nodeAffinity, tolerations, spread],
          [runtimeClassName, hostNetwork, overhead, [...extendedRequestsOf(spec)].join()],
        ]);
    if (key && !this.#shifts.has(key)) this.#shifts.set(key, shift());
    const found = key ? this.#shifts.get(key) : shift();
    if (found) this.#impact.workloads.push({ kind, name: qualifiedName(metadata), ...found });
  }

  /** Resolves to whether the kind could be listed. */
  async #each(
    kind: string,
    path: string,
    use: (item: never) => unknown,
    query?: Record<string, string>,
  ): Promise<boolean> {
    try {
      for await (const item of this.#fleet.eachRaw<never>(`${kind} objects`, { path, query }))
        use(item);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.#impact.unlisted.push(`whether a ${kind} would lose a Node: ${error.message}`);
      return false;
    }
  }
}

function controllerOf({ ownerReferences = [] }: V1ObjectMeta): string {
  return (
    (ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0])?.uid ?? 'none'
  );
}
