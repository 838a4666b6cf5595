// https://www.scaleway.com/en/developers/api/instance/
import { withoutLastPart, type CloudProvider } from './provider.js';

export const scaleway: CloudProvider = {
  name: 'scaleway',
  matches: (firmware) => firmware('sys_vendor') === 'scaleway',
  service: () => ({ origins: ['http://169.254.42.42', 'http://[fd00:42::42]'] }),
  ask(client) {
    const instance = client.getJson<{ commercial_type?: string; zone?: string }>(
      '/conf?format=json',
    );
    const zone = instance.then((i) => i?.zone);
    return {
      instanceType: instance.then((i) => i?.commercial_type),
      zone,
      region: zone.then(withoutLastPart),
    };
  },
};
