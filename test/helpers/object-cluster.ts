// NFD's objects on the real API server.
import { collectionOf } from './chart-crds.js';
import { eventually } from './wait.js';

const GROUP = 'nfd.k8s-sigs.io';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const apiVersion = `${GROUP}/v1alpha1`;

export const ruleObject = (name, ...rules) => ({
  apiVersion,
  kind: 'NodeFeatureRule',
  metadata: { name },
  spec: { rules: rules.map((rule, index) => ({ name: `rule-${index}`, ...rule })) },
});

export const featureObject = (name, nodeName, spec, metadata = {}) => ({
  apiVersion,
  kind: 'NodeFeature',
  metadata: {
    name,
    namespace: 'default',
    labels: { 'nfd.node.kubernetes.io/node-name': nodeName },
    ...metadata,
  },
  spec,
});

export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

/** Creates an object that goes with the test, since every Node would see a rule. */
export async function createObject(t, { api }, object) {
  await api.post(collectionOf(object), object);
  const remove = () => api.delete(pathOf(object));
  t.teardown(() => remove().catch(() => {}));
  return { remove, change: (patch) => api.merge(pathOf(object), patch) };
}

/** Lets a Node's kubelet credentials, or with no name those of every Node, read the objects. */
export async function grantObjects({ api }, nodeName?, verbs = ['list', 'watch']) {
  const name = `objects-${nodeName ?? 'all'}`;
  const apply = (kind, fields) =>
    api.apply(`${RBAC}/${kind.toLowerCase()}s/${name}?fieldManager=test`, {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind,
      metadata: { name },
      ...fields,
    });
  const user = `system:node:${nodeName ?? 'any'}`;
  const resources = ['nodefeaturerules', 'nodefeatures'];
  await apply('ClusterRole', {
    rules: verbs.map((verb) => ({ apiGroups: [GROUP], resources, verbs: [verb] })),
  });
  await apply('ClusterRoleBinding', {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [nodeName ? { kind: 'User', name: user } : { kind: 'Group', name: 'system:nodes' }],
  });
  // The server authorizes from a cache, which can trail these writes.
  for (const verb of ['list', 'watch']) {
    const resourceAttributes = { group: GROUP, resource: resources[0], verb };
    const spec = { user, groups: ['system:nodes'], resourceAttributes };
    const review = () => api.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    await eventually(async () => (await review()).status.allowed === verbs.includes(verb));
  }
}

/** The requests about the objects that were made with a Node's kubelet credentials. */
export function objectRequests({ cluster, name }, verb?) {
  return cluster
    .audit()
    .filter(({ user }) => user.username === `system:node:${name}`)
    .filter((entry) => entry.objectRef?.apiGroup === GROUP && entry.verb === (verb ?? entry.verb));
}
