// https://cloud.google.com/compute/docs/metadata/querying-metadata
import { capacityType, LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const gcp: CloudProvider = {
  name: 'gcp',
  matches: (firmware) => ['google compute engine', 'google'].includes(firmware('product_name')),
  service: {
    origin: LINK_LOCAL_ORIGIN,
    headers: { 'Metadata-Flavor': 'Google' },
    replyHeader: { name: 'Metadata-Flavor', value: 'Google' },
  },
  ask(client) {
    const get = (name: string) => client.get(`/computeMetadata/v1/instance/${name}`);
    const lastSegment = async (name: string) => (await get(name))?.split('/').at(-1);
    const zone = lastSegment('zone');
    return {
      instanceType: lastSegment('machine-type'),
      zone,
      region: zone.then((name) => name?.slice(0, Math.max(name.lastIndexOf('-'), 0))),
      capacityType: get('scheduling/preemptible').then(
        capacityType({ spot: 'true', onDemand: 'false' }),
      ),
    };
  },
};
