import { akamai } from './akamai.js';
import { alibaba } from './alibaba.js';
import { aws } from './aws.js';
import { azure } from './azure.js';
import { digitalocean } from './digitalocean.js';
import { exoscale } from './exoscale.js';
import { gcp } from './gcp.js';
import { hetzner } from './hetzner.js';
import { ibm } from './ibm.js';
import { oci } from './oci.js';
import { openstack } from './openstack.js';
import type { CloudProvider } from './provider.js';
import { scaleway } from './scaleway.js';
import { vultr } from './vultr.js';

/** OpenStack is last, because other clouds are built on it. */
export const PROVIDERS: readonly CloudProvider[] = [
  aws,
  gcp,
  azure,
  oci,
  alibaba,
  hetzner,
  digitalocean,
  akamai,
  scaleway,
  vultr,
  exoscale,
  ibm,
  openstack,
];
