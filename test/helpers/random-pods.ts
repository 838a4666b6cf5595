// Random Nodes and pods, from so few keys and values that they often meet.
import fc from 'fast-check';

export const NODE_NAMES = Array.from({ length: 30 }, (_, index) => `node-${index}`);
export const CLASS_NAMES = ['class-a', 'class-b', 'class-c', 'class-d'];

const GPU = 'example.com/gpu';
/** Under kubernetes.io, a request may be a fraction, and less than its limit. */
const DIVISIBLE = 'feature.node.kubernetes.io/slots';

const rarely = (arbitrary, oneIn = 4) =>
  fc.nat(oneIn - 1).chain((roll) => (roll === 0 ? arbitrary : fc.constant(undefined)));
const some = (item, maxLength, minLength = 0) => fc.array(item, { minLength, maxLength });
const record = (fields) => fc.record<any>(fields, { noNullPrototype: true });

const key = fc.constantFrom('pool', 'hostcaps.dev/memory.gib', 'constructor');
const value = fc.constantFrom('a', '', '8', '010', '64', '9223372036854775808');
const labels = (maxKeys, minKeys = 0) => fc.dictionary(key, value, { minKeys, maxKeys });

const effect = fc.constantFrom('NoSchedule', 'NoExecute', 'PreferNoSchedule');
const taintKey = fc.constantFrom(
  'dedicated',
  GPU,
  ...['not-ready', 'unreachable', 'unschedulable', 'disk-pressure', 'network-unavailable'].map(
    (name) => `node.kubernetes.io/${name}`,
  ),
);
const taintValue = fc.constantFrom(undefined, 'x');
const taints = fc.uniqueArray(record({ key: taintKey, value: taintValue, effect }), {
  maxLength: 2,
  selector: (taint) => taint.key + taint.effect,
});
const toleration = fc.oneof(
  record({ key: taintKey, operator: fc.constant('Exists'), effect: rarely(effect, 2) }),
  record({ key: taintKey, value: taintValue, effect: rarely(effect, 2) }),
  record({ operator: fc.constant('Exists'), effect: rarely(effect, 2) }),
);

const expression = fc.oneof(
  record({ key, operator: fc.constantFrom('In', 'NotIn'), values: some(value, 3, 1) }),
  record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: some(value, 1, 1) }),
);
const field = record({
  key: fc.constant('metadata.name'),
  operator: fc.constantFrom('In', 'NotIn'),
  values: some(fc.constantFrom(...NODE_NAMES), 1, 1),
});
const term = record({ matchExpressions: some(expression, 2), matchFields: rarely(some(field, 2)) });
const affinity = some(term, 3, 1).map((nodeSelectorTerms) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
}));

const resources = fc.oneof(
  fc.constantFrom(0, 1, '2', '3000m').map((amount) => ({ limits: { [GPU]: amount } })),
  fc
    .constantFrom('500m', 1.25, 2)
    .chain((amount) =>
      fc.constantFrom(
        { requests: { [DIVISIBLE]: amount } },
        { requests: { [DIVISIBLE]: amount }, limits: { [DIVISIBLE]: 5, [GPU]: 1 } },
      ),
    ),
);
const containers = (prefix, fields, minLength) =>
  some(record({ resources: rarely(resources, 2), ...fields }), 3, minLength).map((all) =>
    all.map((each, index) => ({ name: `${prefix}-${index}`, image: 'example.com/a', ...each })),
  );
const work = {
  containers: containers('main', {}, 1),
  initContainers: containers('init', { restartPolicy: rarely(fc.constant('Always'), 2) }, 0),
};

export const node = record({
  labels: labels(3, 1),
  spec: record({ taints, unschedulable: rarely(fc.constant(true), 6) }),
  allocatable: record({
    pods: fc.constant(1000),
    [GPU]: fc.constantFrom(undefined, 0, 2, 4, 6, 8, '1k'),
    [DIVISIBLE]: fc.constantFrom(undefined, 1, 2, 3, 5, 8),
  }),
});

export const runtimeClass = record({
  handler: fc.constant('runc'),
  overhead: rarely(fc.constant({ podFixed: { [GPU]: 1 } }), 2),
  scheduling: record({ nodeSelector: labels(1), tolerations: some(toleration, 2) }),
});

export const podSpec = record({
  ...work,
  nodeSelector: rarely(labels(1, 1), 5),
  affinity: rarely(affinity, 2),
  tolerations: some(toleration, 2),
  hostNetwork: fc.boolean(),
  runtimeClassName: rarely(fc.constantFrom(...CLASS_NAMES, 'missing'), 3),
});

/** One that is on a Node already. */
export const placedPod = record({
  spec: record({ ...work, nodeName: fc.constantFrom(...NODE_NAMES) }),
  phase: fc.constantFrom('Running', 'Pending', 'Succeeded', 'Failed'),
});
