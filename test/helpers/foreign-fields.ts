// A Node on which other writers hold every kind of field, and a view of what they hold.
export const ZONE = 'topology.kubernetes.io/zone';
export const OUR_TAINT = { key: 'hostcaps.dev/not-ready', effect: 'NoSchedule' };
export const THEIR_TAINT = { key: 'example.com/theirs', effect: 'NoSchedule' };

export const THEIRS = {
  labels: {
    'node-role.kubernetes.io/control-plane': '',
    'node-restriction.kubernetes.io/pci': 'true',
    [ZONE]: 'a',
    'example.com/applied': '',
    'example.com/unmanaged': '',
  },
  annotations: { 'example.com/note': '', 'example.com/unmanaged': 'x' },
  capacity: { cpu: '2', 'nvidia.com/gpu': '8', 'example.com/unmanaged': '8' },
};

/** Registers the Node. The keys named `unmanaged` have no manager, and `applied` has an applier. */
export async function createSharedNode(node) {
  const { labels, annotations, capacity } = THEIRS;
  // Without a label the Node would have no managedFields, and the server would track no update.
  await node.create(
    { 'kubernetes.io/hostname': node.name },
    { capacity: { 'example.com/unmanaged': '8' } },
  );
  await node.patchStatus({
    capacity,
    conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
    addresses: [{ type: 'InternalIP', address: '192.0.2.1' }],
    nodeInfo: { machineID: 'm' },
  });
  await node.applyAs('gitops', { 'example.com/applied': '' });
  const { metadata } = await node.cluster.api.merge(`${node.path}?fieldManager=kubeadm`, {
    metadata: { labels, annotations, finalizers: ['example.com/keep'] },
    spec: { providerID: 'p', taints: [OUR_TAINT, THEIR_TAINT] },
  });
  const managedFields = JSON.parse(JSON.stringify(metadata.managedFields), (key, value) =>
    key === 'f:example.com/unmanaged' ? undefined : value,
  );
  return node.patchMetadata({ managedFields });
}

// The taints are one field, so lifting ours makes the agent their manager.
const OURS = /hostcaps\.dev\/(?!paused|ignore)|HostCapabilitiesReady|^f:taints$/;
const CONTAINER = /^f:(metadata|status) f:(labels|annotations|capacity|conditions)$/;

function pathsIn(fields, isOurs, parent = []) {
  const members = Object.keys(fields);
  if (members.length === 0) return [parent.join(' ')];
  return members
    .filter((member) => !isOurs(member))
    .flatMap((member) =>
      pathsIn(fields[member], isOurs, member === '.' ? parent : [...parent, member]),
    );
}

/** The value and the managers of everything that neither the default chart nor `given` gives to the agent. */
export function foreignPart(
  { metadata: { managedFields = [], ...metadata }, spec, status },
  given: string[] = [],
) {
  const isOurs = (name = '') => OURS.test(name) || given.some((each) => name.includes(each));
  const managers = managedFields.flatMap(({ fieldsV1, ...entry }) =>
    pathsIn(fieldsV1, isOurs)
      .filter((path) => !CONTAINER.test(path))
      .map((path) => `${path}: ${JSON.stringify(entry)}`),
  );
  const values = JSON.parse(JSON.stringify({ metadata, spec, status }), (key, value) => {
    if (key === 'resourceVersion' || isOurs(key)) return undefined;
    return Array.isArray(value) ? value.filter((item) => !isOurs(item.type ?? item.key)) : value;
  });
  return { values, managers: managers.toSorted() };
}
