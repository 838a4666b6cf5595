// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/configuring-instance-metadata-service.html
import { capacityType, LINK_LOCAL_ORIGIN, type CloudProvider } from './provider.js';

export const aws: CloudProvider = {
  name: 'aws',
  matches: (firmware) =>
    firmware('bios_vendor') === 'amazon ec2' ||
    firmware('sys_vendor') === 'amazon ec2' ||
    // Xen instances
    firmware('bios_version').includes('amazon'),
  service: {
    origin: LINK_LOCAL_ORIGIN,
    token: {
      path: '/latest/api/token',
      headers: { 'X-aws-ec2-metadata-token-ttl-seconds': '60' },
      sendAs: 'X-aws-ec2-metadata-token',
      timeoutHint:
        "from a pod this usually means a hop limit of 1: use hostNetwork, or set the instance's metadata hop limit to 2",
    },
  },
  ask(client) {
    const get = (name: string) => client.get(`/latest/meta-data/${name}`);
    return {
      instanceType: get('instance-type'),
      zone: get('placement/availability-zone'),
      zoneId: get('placement/availability-zone-id'),
      // Not derived from the zone: a Local Zone looks like us-west-2-lax-1a.
      region: get('placement/region'),
      capacityType: get('instance-life-cycle').then(
        capacityType({ spot: 'spot', onDemand: 'on-demand' }),
      ),
    };
  },
};
