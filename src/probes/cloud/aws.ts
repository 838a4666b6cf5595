// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/configuring-instance-metadata-service.html
import { UnavailableError } from '../probe.js';
import { capacityType, LINK_LOCAL_ORIGIN, urlFrom, type CloudProvider } from './provider.js';

const ORIGINS = { ipv4: LINK_LOCAL_ORIGIN, ipv6: 'http://[fd00:ec2::254]' };

export const aws: CloudProvider = {
  name: 'aws',
  matches: (firmware) =>
    firmware('bios_vendor') === 'amazon ec2' ||
    firmware('sys_vendor') === 'amazon ec2' ||
    // Xen instances
    firmware('bios_version').includes('amazon'),
  service(environment) {
    const isSetTo = (name: string, value: string) =>
      environment[name]?.trim().toLowerCase() === value;
    if (isSetTo('AWS_EC2_METADATA_DISABLED', 'true'))
      throw new UnavailableError('AWS_EC2_METADATA_DISABLED is set');
    const endpoint = urlFrom(environment, 'AWS_EC2_METADATA_SERVICE_ENDPOINT');
    const byMode = Object.entries(ORIGINS).find(([mode]) =>
      isSetTo('AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE', mode),
    );
    const chosen = endpoint?.origin ?? byMode?.[1];
    return {
      origins: chosen ? [chosen] : Object.values(ORIGINS),
      token: {
        path: '/latest/api/token',
        headers: { 'X-aws-ec2-metadata-token-ttl-seconds': '60' },
        sendAs: (token) => ({ 'X-aws-ec2-metadata-token': token }),
        timeoutHint:
          "from a pod this usually means a hop limit of 1: use hostNetwork, or set the instance's metadata hop limit to 2",
      },
    };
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
