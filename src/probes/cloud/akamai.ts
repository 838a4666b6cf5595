// https://techdocs.akamai.com/cloud-computing/docs/metadata-service-api
import { LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const akamai: CloudProvider = {
  name: 'akamai',
  matches: (firmware) => ['linode', 'akamai'].includes(firmware('sys_vendor')),
  service: () => ({
    origins: [LINK_LOCAL_ORIGIN, 'http://[fd00:a9fe:a9fe::1]'],
    headers: { Accept: 'application/json' },
    token: {
      path: '/v1/token',
      headers: { 'Metadata-Token-Expiry-Seconds': '300' },
      parse: (reply) => (reply.startsWith('[') ? (JSON.parse(reply) as unknown[])[0] : reply),
      sendAs: (token) => ({ 'Metadata-Token': token }),
    },
  }),
  ask(client) {
    const instance = client.getJson<{ type?: string; region?: string }>('/v1/instance');
    return { instanceType: instance.then((i) => i?.type), region: instance.then((i) => i?.region) };
  },
};
