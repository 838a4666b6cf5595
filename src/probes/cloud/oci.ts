// https://docs.oracle.com/en-us/iaas/Content/Compute/Tasks/gettingmetadata.htm
import { LINK_LOCAL_ORIGIN, urlFrom, type CloudProvider } from './provider.js';

const OVERRIDE = 'OCI_METADATA_BASE_URL';
// The Compute API, which the controller copies, has short names for the first two regions.
const SHORT_NAMES = new Map([
  ['us-phoenix-1', 'phx'],
  ['us-ashburn-1', 'iad'],
]);

export const oci: CloudProvider = {
  name: 'oci',
  matches: (firmware) => firmware('chassis_asset_tag') === 'oraclecloud.com',
  service(environment) {
    const override = urlFrom(environment, OVERRIDE);
    return {
      origins: override ? [override.origin] : [LINK_LOCAL_ORIGIN, 'http://[fd00:c1::a9fe:a9fe]'],
      headers: { Authorization: 'Bearer Oracle' },
    };
  },
  ask(client, environment) {
    const base = urlFrom(environment, OVERRIDE)?.pathname.match(/[^/]+/g)?.join('/') ?? 'opc/v2';
    const get = (name: string) => client.get(`/${base}/instance/${name}`);
    return {
      instanceType: get('shape'),
      zone: get('availabilityDomain').then((domain) => domain?.slice(domain.indexOf(':') + 1)),
      region: get('canonicalRegionName').then((region) => SHORT_NAMES.get(region ?? '') ?? region),
    };
  },
};
