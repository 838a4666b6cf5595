const DOMAIN = 'feature.node.kubernetes.io/';

const formatTaint = ({ key, value, effect }) => `${key}${value ? `=${value}` : ''}:${effect}`;
const placeOf = (taint) => taint.replace(/=[^:]*/, '');

/** Replays the writes of NFD's master: by Update, dropping what it lists and no longer wants. */
export class NfdMaster {
  constructor(node, instance = '') {
    this.node = node;
    this.prefix = `${instance && `${instance}.`}nfd.node.kubernetes.io/`;
  }

  /** With nothing wanted, this is NFD's prune. Keys are given whole. */
  async write({ labels = {}, annotations = {}, extendedResources = {}, taints = [] }) {
    const { metadata, spec } = await this.node.get();
    const patch = (body, subresource = '') =>
      this.node.cluster.api.merge(`${this.node.path}${subresource}?fieldManager=nfd-master`, body);
    const listed = (annotation) => metadata.annotations?.[annotation]?.split(',') ?? [];
    const tracking = {};
    const changes = (name, wanted) => {
      const keys = Object.keys(wanted).map((key) => key.replace(new RegExp(`^${DOMAIN}`), ''));
      tracking[this.prefix + name] = keys.toSorted().join() || null;
      const old = listed(this.prefix + name).map((key) => (key.includes('/') ? key : DOMAIN + key));
      return { ...Object.fromEntries(old.map((key) => [key, null])), ...wanted };
    };

    await patch(
      { status: { capacity: changes('extended-resources', extendedResources) } },
      '/status',
    );
    await patch({
      metadata: {
        labels: changes('feature-labels', labels),
        annotations: { ...changes('feature-annotations', annotations), ...tracking },
      },
    });

    // Every instance keeps its taints in the same annotation.
    const annotation = 'nfd.node.kubernetes.io/taints';
    const wanted = taints.map(formatTaint);
    const replaced = [...listed(annotation), ...wanted].map(placeOf);
    const others = (spec.taints ?? []).filter(
      (each) => !replaced.includes(placeOf(formatTaint(each))),
    );
    if (replaced.length > 0) await patch({ spec: { taints: [...others, ...taints] } });
    await patch({ metadata: { annotations: { [annotation]: wanted.join() || null } } });
  }
}
