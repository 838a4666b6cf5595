import { UnavailableError, type Probe } from './probe.js';
import { DMI, listInSys } from './sysfs.js';

// What board makers leave in fields that they do not fill.
const PLACEHOLDER =
  /^(to be filled by o\.?e\.?m\.?|default string|system (manufacturer|product name)|not (specified|applicable)|o\.?e\.?m\.?|none|n\/a|unknown|)$/i;

export const system: Probe<{
  vendor?: string;
  product?: string;
  biosVendor?: string;
  biosVersion?: string;
}> = {
  name: 'system',
  doc: `From the public fields of \`${DMI}\`.`,
  readOnce: true,
  facts: {
    vendor: ['string', "The machine's maker"],
    product: ['string', "The machine's model"],
    biosVendor: ['string', "The firmware's maker"],
    biosVersion: ['string', "The firmware's version"],
  },
  labels: [
    {
      key: 'system.vendor',
      example: 'Dell_Inc',
      doc: "The machine's maker",
      value: (f) => f.vendor,
    },
    {
      key: 'system.product',
      example: 'PowerEdge_R760',
      doc: "The machine's model",
      value: (f) => f.product,
    },
  ],
  read({ host: { files } }) {
    if (listInSys(files, DMI).length === 0)
      throw new UnavailableError('the firmware has no DMI table');
    const [vendor, product, biosVendor, biosVersion] = [
      'sys_vendor',
      'product_name',
      'bios_vendor',
      'bios_version',
    ]
      .map((field) => files.readValue(`${DMI}/${field}`) ?? '')
      .map((text) => (PLACEHOLDER.test(text) ? undefined : text));
    return { vendor, product, biosVendor, biosVersion };
  },
};
