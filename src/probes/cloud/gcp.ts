// https://cloud.google.com/compute/docs/metadata/querying-metadata
import {
  capacityType,
  LINK_LOCAL_ORIGIN,
  urlFrom,
  withoutLastPart,
  type CloudProvider,
} from './provider.js';

export const gcp: CloudProvider = {
  name: 'gcp',
  matches: (firmware) => ['google compute engine', 'google'].includes(firmware('product_name')),
  service(environment) {
    const override =
      urlFrom(environment, 'GCE_METADATA_IP') ?? urlFrom(environment, 'GCE_METADATA_HOST');
    return {
      origins: override ? [override.origin] : [LINK_LOCAL_ORIGIN, 'http://[fd20:ce::254]'],
      headers: { 'Metadata-Flavor': 'Google' },
      replyHeader: { name: 'Metadata-Flavor', value: 'Google' },
    };
  },
  ask(client) {
    const get = (name: string) => client.get(`/computeMetadata/v1/instance/${name}`);
    const lastSegment = async (name: string) => (await get(name))?.split('/').at(-1);
    const zone = lastSegment('zone');
    return {
      instanceType: lastSegment('machine-type'),
      zone,
      region: zone.then(withoutLastPart),
      capacityType: get('scheduling/preemptible').then(
        capacityType({ spot: 'true', onDemand: 'false' }),
      ),
    };
  },
};
