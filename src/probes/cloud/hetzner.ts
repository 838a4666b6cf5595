// https://docs.hetzner.cloud/reference/cloud#server-metadata
import { LINK_LOCAL_IPV6_ORIGIN, LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const hetzner: CloudProvider = {
  name: 'hetzner',
  matches: (firmware) => firmware('sys_vendor') === 'hetzner',
  service: () => ({ origins: [LINK_LOCAL_ORIGIN, LINK_LOCAL_IPV6_ORIGIN] }),
  // The controller takes its zone from a table of its own, and may be set to write none.
  notStandard: ['zone'],
  ask(client) {
    const zone = client.get('/hetzner/v1/metadata/availability-zone');
    // What the service calls the region is the network zone, which the controller does not use.
    return { zone, region: zone.then((name) => name?.split('-')[0]) };
  },
};
