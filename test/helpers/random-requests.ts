// Random writes to the Node of foreign-fields.ts. Each is small, so that one denial hides no other.
import fc from 'fast-check';
import { OUR_TAINT, THEIR_TAINT, THEIRS } from './foreign-fields.js';

export const PATCH_TYPES = {
  apply: 'application/apply-patch+yaml',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};

const mostly = (usual, ...others) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
const setting = (path, ...values) => fc.constantFrom(...values.map((value) => ({ path, value })));

/** What some values of the chart give to the agent, and the default ones do not. */
export const OPTIONAL = {
  key: 'example.com/new',
  taint: 'example.com/gpu',
  nfdTaint: 'feature.node.kubernetes.io/gpu',
  condition: 'GpusPresent',
};

const ownField = fc.oneof(
  setting(['metadata', 'labels', 'hostcaps.dev/a'], 'x', 'y', null),
  setting(['metadata', 'annotations', 'hostcaps.dev/status'], '{}', null),
  setting(['status', 'capacity', 'hostcaps.dev/slots'], '1', '2', null),
  setting(['status', 'conditions'], [{ type: 'HostCapabilitiesReady', status: 'True' }]),
);

/** The same value, another spelling of it, another value and none. */
const foreignKey = fc.oneof(
  ...['labels', 'annotations'].flatMap((map) =>
    Object.entries(THEIRS[map]).map(([key, value]) =>
      setting(['metadata', map, key], value, 'other', null),
    ),
  ),
  ...Object.entries(THEIRS.capacity).map(([key, value]) =>
    setting(['status', 'capacity', key], value, `${value}000m`, Number(value), '1', null),
  ),
);

const otherField = fc.oneof(
  setting(['metadata', 'annotations', 'hostcaps.dev/paused'], 'true', null),
  setting(['metadata', 'annotations', 'hostcaps.dev/ignore'], 'a', null),
  setting(
    ['metadata', 'annotations', 'nfd.node.kubernetes.io/feature-labels'],
    'example.com/unmanaged',
  ),
  setting(['metadata', 'labels', 'karpenter.sh/nodepool'], 'a'),
  setting(['metadata', 'labels'], {}, null),
  setting(['metadata', 'generateName'], 'a-', '', null),
  setting(['metadata', 'finalizers'], ['example.com/keep'], [], null),
  setting(['spec', 'providerID'], 'p', null),
  setting(['spec', 'unschedulable'], true, false, null),
  setting(['status'], {}, null),
  setting(['status', 'allocatable', 'example.com/unmanaged'], '8', '8000m', null),
  setting(['status', 'nodeInfo', 'machineID'], 'm', 'other', null),
  setting(['status', 'nodeInfo', 'bootID'], '', null),
  setting(['status', 'addresses'], [{ type: 'InternalIP', address: '192.0.2.1' }], []),
  setting(
    ['status', 'conditions'],
    [{ type: 'Ready' }],
    [{ type: 'Ready', status: 'True' }],
    [{ type: 'Ready', status: 'False' }],
    [{ type: 'Ready', status: 'True', message: null }],
    [{ type: 'Ready', $patch: 'delete' }],
    [{ type: 'KernelDeadlock', status: 'True' }],
  ),
);

const optionalField = fc.oneof(
  setting(['metadata', 'labels', OPTIONAL.key], 'x', 'y', null),
  setting(['metadata', 'annotations', OPTIONAL.key], 'x', 'y', null),
  setting(['status', 'capacity', OPTIONAL.key], '1', '2', null),
  setting(
    ['status', 'conditions'],
    [{ type: OPTIONAL.condition, status: 'True' }],
    [{ type: OPTIONAL.condition, status: 'False' }],
    [{ type: OPTIONAL.condition, $patch: 'delete' }],
  ),
);

const without = (key) => (taints) => taints.filter((taint) => taint.key !== key);
const toggling = (key, effect) => (taints) =>
  taints.some((taint) => taint.key === key) ? without(key)(taints) : [{ key, effect }, ...taints];

const TAINT_EDITS = {
  lift: without(OUR_TAINT.key),
  none: (taints) => taints,
  named: toggling(OPTIONAL.taint, 'NoSchedule'),
  nfd: toggling(OPTIONAL.nfdTaint, 'NoExecute'),
  startUp: toggling(OUR_TAINT.key, 'NoExecute'),
  theirs: toggling(THEIR_TAINT.key, 'NoSchedule'),
  kubernetes: toggling('node.kubernetes.io/out-of-service', 'NoExecute'),
  values: (taints) => taints.map((taint) => ({ ...taint, value: 'other' })),
};

const changing = (change) => (entries, index) =>
  entries.with(index, { ...entries[index], ...change });

/** Each takes the Node's managedFields and the index of one entry. */
export const FORGERIES = {
  clear: () => [{}],
  drop: (entries, index) => entries.toSpliced(index, 1),
  seize: changing({ manager: 'hostcaps' }),
  rename: changing({ manager: 'other' }),
  fold: changing({ manager: 'ancient-changes', operation: 'Update', subresource: undefined }),
  operation: (entries, index) =>
    changing({ operation: entries[index].operation === 'Apply' ? 'Update' : 'Apply' })(
      entries,
      index,
    ),
  subresource: changing({ subresource: 'scale' }),
  time: changing({ time: '2001-01-01T00:00:00Z' }),
  fields: changing({ fieldsV1: { 'f:spec': { 'f:podCIDR': {} } } }),
  copy: (entries, index) => [...entries, { ...entries[index], manager: 'hostcaps' }],
  placeholder: (entries, index) => [
    ...entries,
    { ...entries[index], manager: 'before-first-apply' },
  ],
};

export const request = fc.record({
  type: fc.constantFrom('apply', 'apply', ...Object.keys(PATCH_TYPES)),
  force: mostly(true, false),
  manager: mostly('hostcaps', 'kubelet', 'gitops', 'before-first-apply', 'other', ''),
  subresource: fc.constantFrom('/status', '/status', ''),
  taintEdits: fc.array(mostly('lift', ...Object.keys(TAINT_EDITS)), { minLength: 1, maxLength: 2 }),
  own: fc.array(ownField, { maxLength: 2 }),
  foreign: fc.array(fc.oneof(foreignKey, otherField, optionalField), { maxLength: 1 }),
  forgery: fc.option(fc.tuple(fc.constantFrom(...Object.keys(FORGERIES)), fc.nat(9)), { freq: 2 }),
});

function nest(settings, body) {
  for (const { path, value } of settings) {
    const parent = path.slice(0, -1).reduce((object, name) => (object[name] ??= {}), body);
    parent[path.at(-1)] = structuredClone(value);
  }
  return body;
}

function operationOf({ path, value }) {
  const pointer = path.map((name) => `/${name.replaceAll('/', '~1')}`).join('');
  return value === null ? { op: 'remove', path: pointer } : { op: 'add', path: pointer, value };
}

/** Sends a request, given the Node as it is now. */
export function send(client, { metadata, spec }, each) {
  const { type, force, manager, subresource, taintEdits, own, foreign, forgery } = each;
  const settings = [...own, ...foreign];
  const taints = taintEdits.reduce((list, name) => TAINT_EDITS[name](list), spec.taints);
  if (!subresource) settings.push({ path: ['spec', 'taints'], value: taints });
  // The server rejects an apply that has managedFields, so few of them get any.
  if (forgery && (type !== 'apply' || forgery[1] === 9)) {
    const entries = metadata.managedFields;
    const value = FORGERIES[forgery[0]](entries, forgery[1] % entries.length);
    settings.push({ path: ['metadata', 'managedFields'], value });
  }
  const body =
    type === 'json'
      ? settings.map(operationOf)
      : nest(settings, { apiVersion: 'v1', kind: 'Node', metadata: { name: metadata.name } });
  const query = `fieldManager=${manager}${type === 'apply' ? `&force=${force}` : ''}`;
  const path = `/api/v1/nodes/${metadata.name}${subresource}?${query}`;
  return client.request('PATCH', path, body, PATCH_TYPES[type]);
}
