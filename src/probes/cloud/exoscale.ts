import { LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const exoscale: CloudProvider = {
  name: 'exoscale',
  matches: (firmware) => firmware('product_name').startsWith('exoscale'),
  service: () => ({ origins: [LINK_LOCAL_ORIGIN] }),
  // The controller writes the zone as the region. Only its newest releases write a zone too.
  notStandard: ['zone'],
  ask(client) {
    const zone = client.get('/1.0/meta-data/availability-zone');
    return { zone, region: zone };
  },
};
