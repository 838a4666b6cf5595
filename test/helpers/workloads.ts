const podSpec = (spec, container) => ({
  containers: [{ name: 'main', image: 'example.com/a', ...container }],
  ...spec,
});

async function create(t, { api }, collection, object) {
  await api.post(collection, object);
  const remove = () => api.delete(`${collection}/${object.metadata.name}?gracePeriodSeconds=0`);
  t.teardown(() => remove().catch(() => {}));
  return { remove, path: `${collection}/${object.metadata.name}` };
}

export async function createPod(t, cluster, metadata, spec = {}, container = {}) {
  // No controller is running to make this.
  await cluster.api
    .post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } })
    .catch(() => {});
  return create(t, cluster, '/api/v1/namespaces/default/pods', {
    metadata,
    spec: podSpec(spec, container),
  });
}

/** `resource` is daemonsets or deployments. */
export function createWorkload(t, cluster, resource, name, spec = {}, container = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(spec, container) };
  return create(t, cluster, `/apis/apps/v1/namespaces/default/${resource}`, {
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template },
  });
}

export function createRuntimeClass(t, cluster, name, fields) {
  return create(t, cluster, '/apis/node.k8s.io/v1/runtimeclasses', {
    metadata: { name },
    ...fields,
  });
}
