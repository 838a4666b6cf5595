// https://www.vultr.com/metadata/
import { LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const vultr: CloudProvider = {
  name: 'vultr',
  matches: (firmware) => firmware('sys_vendor') === 'vultr',
  service: () => ({ origins: [LINK_LOCAL_ORIGIN] }),
  ask: (client) => ({
    region: client.get('/v1/region/regioncode').then((code) => code?.toLowerCase()),
  }),
};
