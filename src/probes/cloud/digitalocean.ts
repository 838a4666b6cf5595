// https://docs.digitalocean.com/reference/api/metadata/
import { LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const digitalocean: CloudProvider = {
  name: 'digitalocean',
  matches: (firmware) => firmware('sys_vendor') === 'digitalocean',
  service: () => ({ origins: [LINK_LOCAL_ORIGIN] }),
  ask: (client) => ({ region: client.get('/metadata/v1/region') }),
};
