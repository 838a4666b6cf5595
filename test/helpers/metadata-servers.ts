import { startHttpServer } from './servers.js';

/** What each provider's firmware shows. */
export const FIRMWARE = {
  aws: {
    'sys/class/dmi/id/sys_vendor': 'Amazon EC2\n',
    'sys/class/dmi/id/bios_vendor': 'Amazon EC2\n',
  },
  gcp: { 'sys/class/dmi/id/product_name': 'Google Compute Engine\n' },
  azure: { 'sys/class/dmi/id/chassis_asset_tag': '7783-7084-3265-9085-8269-3286-77\n' },
};

/** A value is a body, a status code, or undefined for 404. */
export function answer(response, value, headers = {}) {
  if (typeof value === 'string') response.writeHead(200, headers).end(value);
  else response.writeHead(value ?? 404, headers).end();
}

/** IMDSv2, with tokens required. */
export function awsHandler(overrides = {}) {
  const values = {
    'instance-type': 'm6i.large',
    'placement/availability-zone': 'us-west-2-lax-1a',
    'placement/availability-zone-id': 'usw2-lax1-az1',
    'placement/region': 'us-west-2',
    'instance-life-cycle': 'spot',
    ...overrides,
  };
  const tokens = new Set();
  return ({ method, url, headers }, response) => {
    if (method === 'PUT' && url === '/latest/api/token') {
      const ttl = Number(headers['x-aws-ec2-metadata-token-ttl-seconds']);
      if (!(ttl >= 1 && ttl <= 21600) || headers['x-forwarded-for']) return answer(response, 400);
      const token = `secret-token-${Math.random()}`;
      tokens.add(token);
      return answer(response, token);
    }
    if (!tokens.has(headers['x-aws-ec2-metadata-token'])) return answer(response, 401);
    answer(response, values[url.replace('/latest/meta-data/', '')]);
  };
}

export function gcpHandler(overrides = {}) {
  const values = {
    'machine-type': 'projects/42/machineTypes/e2-medium',
    zone: 'projects/42/zones/europe-west4-a',
    'scheduling/preemptible': 'FALSE',
    ...overrides,
  };
  return ({ url, headers }, response) => {
    if (headers['metadata-flavor'] !== 'Google') return answer(response, 403);
    answer(response, values[url.replace('/computeMetadata/v1/instance/', '')], {
      'Metadata-Flavor': 'Google',
    });
  };
}

export function azureHandler(overrides = {}) {
  const values = {
    vmSize: 'Standard_D4s_v5',
    location: 'WestEurope',
    zone: '2',
    physicalZone: 'westeurope-az3',
    platformFaultDomain: '1',
    priority: 'Spot',
    ...overrides,
  };
  return ({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    const wellFormed = searchParams.has('api-version') && searchParams.get('format') === 'text';
    if (headers.metadata !== 'true' || !wellFormed) return answer(response, 400);
    answer(response, values[pathname.replace('/metadata/instance/compute/', '')]);
  };
}

export const startAws = (t, overrides?) => startHttpServer(t, awsHandler(overrides));
