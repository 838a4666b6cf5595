import type { Inventory } from '../host/inventory.js';
import { UnavailableError, type Probe } from './probe.js';

export const inventory: Probe<Inventory> = {
  name: 'inventory',
  doc: 'Through systeminformation, with no shell. Unavailable for a captured tree.',
  facts: {
    chassisType: ['string', 'Such as `Rack Mount Chassis`'],
    chassisVendor: ['string', "The chassis's maker"],
    npus: [
      'list',
      "Each device of the kernel's accelerator subsystem",
      {
        vendor: ['string', 'Vendor id'],
        device: ['string', 'Device id'],
        driver: ['string', 'Such as `amdxdna`'],
        name: ['string', 'A readable name'],
      },
    ],
  },
  labels: [],
  async read({ host }) {
    const facts = await host.inventory();
    if (!facts) throw new UnavailableError('the host root is not the running machine');
    return facts;
  },
};
