// https://www.alibabacloud.com/help/en/ecs/user-guide/view-instance-metadata
import type { CloudProvider } from './provider.js';

export const alibaba: CloudProvider = {
  name: 'alibaba',
  matches: (firmware) => firmware('product_name') === 'alibaba cloud ecs',
  service: () => ({
    origins: ['http://100.100.100.200'],
    token: {
      path: '/latest/api/token',
      headers: { 'X-aliyun-ecs-metadata-token-ttl-seconds': '60' },
      sendAs: (token) => ({ 'X-aliyun-ecs-metadata-token': token }),
    },
  }),
  ask: (client) => ({
    instanceType: client.get('/latest/meta-data/instance/instance-type'),
    zone: client.get('/latest/meta-data/zone-id'),
    region: client.get('/latest/meta-data/region-id'),
  }),
};
