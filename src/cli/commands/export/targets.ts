// What each autoscaler, and the kubelet, takes.
import { toYaml } from '../../render/yaml.js';
import { isInDomain } from '../../../model/keys.js';
import { ownerOf } from '../../../model/restricted.js';
import { formatTaint, type Taint } from '../../../model/taints.js';

type Labels = [key: string, value: string][];

export interface Target {
  /** Why it would refuse a key. */
  refusal?(key: string): string | false;
  /** Why it would refuse a taint, beside those that it has taken. */
  taintRefusal?(taint: Taint, taken: readonly Taint[]): string | false;
  /** How many labels and taints it takes. */
  limit?: number;
  /** What to know before applying the result. */
  warnings?: readonly string[];
  render(labels: Labels, taints: readonly Taint[]): string;
}

const AWS_PREFIX = 'k8s.io/cluster-autoscaler/node-template/';
const AZURE_PREFIX = 'k8s.io_cluster-autoscaler_node-template_';
// Of the 50 tags that a group or a scale set may have, the cluster's own need some.
const SPARE_TAGS = 40;
// Each label becomes one of a NodeClaim's 100 requirements, and Karpenter adds its own.
const SPARE_REQUIREMENTS = 80;

const pairs = (labels: Labels) => labels.map(([key, value]) => `${key}=${value}`);
const lines = (texts: string[]) => texts.map((text) => `${text}\n`).join('');
const joined = (taints: readonly Taint[]) => taints.map(formatTaint).join(',');
const awsKey = (kind: string, key: string) => `${AWS_PREFIX}${kind}/${key}`;
const awsRefusal = (kind: string, key: string) =>
  awsKey(kind, key).length > 128 && "its tag's key would pass 128 characters";
const secondEffect = ({ key }: Taint, taken: readonly Taint[]) =>
  taken.some((taint) => taint.key === key) && 'a tag holds one effect for each key';
const tags = (
  labels: Labels,
  taints: readonly Taint[],
  keyOf: (kind: string, key: string) => string,
) =>
  lines([
    ...labels.map(([key, value]) => `${keyOf('label', key)}=${value}`),
    ...taints.map(({ key, value = '', effect }) => `${keyOf('taint', key)}=${value}:${effect}`),
  ]);
const isReserved = (key: string) => ownerOf(key) === 'Kubernetes';

export const TARGETS = {
  kubelet: {
    refusal: (key) => isReserved(key) && 'the kubelet will not start with it',
    render: (labels, taints) =>
      lines([
        `--node-labels=${pairs(labels).join(',')}`,
        ...(taints.length > 0 ? [`--register-with-taints=${joined(taints)}`] : []),
      ]),
  },
  karpenter: {
    refusal: (key) =>
      (isReserved(key) ||
        isInDomain(key, 'kubelet.kubernetes.io') ||
        ownerOf(key) === 'Karpenter') &&
      'a NodePool may not set it',
    limit: SPARE_REQUIREMENTS,
    warnings: [
      "Karpenter replaces a NodePool's nodes when its template changes, so applying this rolls the pool",
      "Karpenter puts these labels on every node of the pool, whatever its instance type; narrow the NodePool's requirements to hosts that have them, or choose with --keys",
    ],
    render: (labels, taints) =>
      toYaml({
        spec: {
          template: {
            metadata: { labels: Object.fromEntries(labels) },
            ...(taints.length > 0 && { spec: { taints } }),
          },
        },
      }),
  },
  aws: {
    refusal: (key) => awsRefusal('label', key),
    taintRefusal: (taint, taken) => awsRefusal('taint', taint.key) || secondEffect(taint, taken),
    limit: SPARE_TAGS,
    render: (labels, taints) => tags(labels, taints, awsKey),
  },
  azure: {
    taintRefusal: secondEffect,
    limit: SPARE_TAGS,
    render: (labels, taints) =>
      tags(
        labels,
        taints,
        (kind, key) => `${AZURE_PREFIX}${kind}_${key.replaceAll('_', '~2').replace('/', '_')}`,
      ),
  },
  'cluster-api': {
    render: (labels, taints) =>
      toYaml({
        metadata: {
          annotations: {
            'capacity.cluster-autoscaler.kubernetes.io/labels': pairs(labels).join(','),
            ...(taints.length > 0 && {
              'capacity.cluster-autoscaler.kubernetes.io/taints': joined(taints),
            }),
          },
        },
      }),
  },
} satisfies Record<string, Target>;
