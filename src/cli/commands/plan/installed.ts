// What the cluster has of the chart. Each part is asked for only if the plan needs it.
import type {
  KubernetesObject,
  V1ConfigMap,
  V1DaemonSet,
  V1ValidatingAdmissionPolicy,
} from '@kubernetes/client-node';
import type { Config } from '../../../config/config.js';
import { ApiError } from '../../../kube/api-error.js';
import type { Fleet } from '../../../kube/fleet.js';
import { messageOf } from '../../../model/errors.js';
import { isPolicyOnNodes, policyOfObject } from './policy-of-object.js';
import type { Policy } from './policy.js';
import { CHART_LABEL, CONFIG_KEY, configOf } from './proposal.js';

/** With neither, there is no such thing. */
export interface Found<Value> {
  value?: Value;
  whyUnknown?: string;
}

export class Installed {
  readonly #fleet: Fleet;
  readonly #selector: string;
  #daemonSet: Promise<Found<V1DaemonSet>> | undefined;

  constructor(fleet: Fleet, release: string | undefined) {
    this.#fleet = fleet;
    this.#selector =
      CHART_LABEL.join('=') + (release ? `,app.kubernetes.io/instance=${release}` : '');
  }

  daemonSet(): Promise<Found<V1DaemonSet>> {
    return (this.#daemonSet ??= this.#theOne('/apis/apps/v1/daemonsets'));
  }

  async policy(): Promise<Found<Policy>> {
    const path = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
    return read(
      await this.#theOne<V1ValidatingAdmissionPolicy>(path, isPolicyOnNodes),
      policyOfObject,
    );
  }

  /** The DaemonSet says which namespace to look in, so that no right to the others is needed. */
  async config(): Promise<Found<Config>> {
    const namespace = (await this.daemonSet()).value?.metadata?.namespace;
    const path = `/api/v1/${namespace ? `namespaces/${namespace}/` : ''}configmaps`;
    const found = await this.#theOne<V1ConfigMap>(
      path,
      ({ data, metadata }) =>
        data?.[CONFIG_KEY] !== undefined && !metadata?.annotations?.['helm.sh/hook'],
    );
    return read(found, async ({ data }) => {
      const config = await configOf(data?.[CONFIG_KEY] ?? '');
      if (config.isEmpty) throw new Error('its ConfigMap is empty');
      return config;
    });
  }

  async #theOne<Item extends KubernetesObject>(
    path: string,
    isWanted: (item: Item) => boolean = () => true,
  ): Promise<Found<Item>> {
    try {
      const { items } = await this.#fleet.connection.request<{ items: Item[] }>({
        path,
        query: { labelSelector: this.#selector },
      });
      const [value, another] = items.filter(isWanted);
      return another
        ? { whyUnknown: 'the chart is installed more than once; choose one with --release' }
        : { value };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return error.status === 404 ? {} : { whyUnknown: error.message };
    }
  }
}

export async function read<From, To>(
  { value, whyUnknown }: Found<From>,
  convert: (value: From) => To | Promise<To>,
): Promise<Found<To>> {
  try {
    return value ? { value: await convert(value) } : { whyUnknown };
  } catch (error) {
    return { whyUnknown: messageOf(error) };
  }
}
