// https://learn.microsoft.com/azure/virtual-machines/instance-metadata-service
import type { MetadataStatusError } from '../../host/metadata.js';
import { LINK_LOCAL_ORIGIN, type CloudProvider, type Instance } from './provider.js';

// A machine that was given no priority has an empty one. `Low` is the old name of `Spot`.
const CAPACITY_TYPES = new Map<string | undefined, Instance['capacityType']>([
  ['', 'on-demand'],
  ['regular', 'on-demand'],
  ['spot', 'spot'],
  ['low', 'spot'],
]);

export const azure: CloudProvider = {
  name: 'azure',
  // The vendor and product are the same on any Hyper-V guest.
  matches: (firmware) => firmware('chassis_asset_tag') === '7783-7084-3265-9085-8269-3286-77',
  service: () => ({
    origins: [LINK_LOCAL_ORIGIN],
    headers: { Metadata: 'true' },
    requestsPerSecond: 5,
    notReady: { status: 410, forMs: 70_000 },
  }),
  ask(client) {
    const get = (field: string, version = '2021-10-01') =>
      client.get(`/metadata/instance/compute/${field}?api-version=${version}&format=text`);
    const region = get('location').then((location) => location?.toLowerCase());
    const zoneNumber = get('zone');
    return {
      instanceType: get('vmSize'),
      region,
      zone: Promise.all([region, zoneNumber]).then(([location, number]) => {
        // Outside availability zones the controller writes the bare fault domain.
        if (number === '') return get('platformFaultDomain');
        return location && number && `${location}-${number}`;
      }),
      zoneId: zoneNumber.then((number) =>
        number ? get('physicalZone', '2023-11-15').catch(ignoreUnknownVersion) : undefined,
      ),
      capacityType: get('priority').then((priority) => CAPACITY_TYPES.get(priority?.toLowerCase())),
    };
  },
};

function ignoreUnknownVersion(error: MetadataStatusError): undefined {
  if (error.status !== 400) throw error;
}
