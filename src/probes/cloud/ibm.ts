// https://cloud.ibm.com/apidocs/vpc-metadata
import { capacityType, LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

const VERSION = 'version=2025-08-26';

interface Instance {
  profile?: { name?: string };
  zone?: { name?: string };
  availability?: { class?: string };
}

export const ibm: CloudProvider = {
  name: 'ibm',
  matches: (firmware) =>
    firmware('chassis_vendor').startsWith('ibm:cloud compute server') ||
    firmware('chassis_asset_tag') === 'ibmcloud',
  service: () => ({
    origins: [LINK_LOCAL_ORIGIN],
    token: {
      path: `/identity/v1/token?${VERSION}`,
      headers: { 'Metadata-Flavor': 'ibm', 'Content-Type': 'application/json' },
      body: '{"expires_in":60}',
      parse: (reply) => (JSON.parse(reply) as { access_token?: unknown }).access_token,
      sendAs: (token) => ({ Authorization: `Bearer ${token}` }),
      timeoutHint:
        'the metadata service is off by default, and its hop limit of 1 calls for hostNetwork',
    },
  }),
  // The controller takes the region from its own config.
  ask(client) {
    const instance = client.getJson<Instance>(`/metadata/v1/instance?${VERSION}`);
    return {
      instanceType: instance.then((i) => i?.profile?.name),
      zone: instance.then((i) => i?.zone?.name),
      capacityType: instance
        .then((i) => i?.availability?.class)
        .then(capacityType({ spot: 'spot', onDemand: 'standard' })),
    };
  },
};
