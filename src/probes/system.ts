import type { HostFiles } from '../host/files.js';
import { readDeviceTree } from './cpu/device-tree.js';
import { readSysinfo } from './cpu/mainframe.js';
import type { Probe } from './probe.js';
import { DMI, readDmi, requireSys, unlessDenied } from './sysfs.js';

// What board makers leave in fields that they do not fill.
const PLACEHOLDER =
  /^(to be filled by o\.?e\.?m\.?|default string|system (manufacturer|product name|version)|not (specified|applicable)|o\.?e\.?m\.?|none|n\/a|unknown( product)?|)$/i;
const NO_ASSET_TAG =
  /^((no |chassis |base ?board )?asset (tag|information)|asset-1234567890|not (available|provided))$/i;

const PUBLIC_FIELDS = {
  vendor: 'sys_vendor',
  product: 'product_name',
  biosVendor: 'bios_vendor',
  biosVersion: 'bios_version',
  biosDate: 'bios_date',
  productFamily: 'product_family',
  productSku: 'product_sku',
  productVersion: 'product_version',
  boardName: 'board_name',
  boardVendor: 'board_vendor',
  boardVersion: 'board_version',
  chassisType: 'chassis_type',
  chassisVendor: 'chassis_vendor',
  chassisVersion: 'chassis_version',
} as const;
const PRIVATE_FIELDS = { assetTag: 'chassis_asset_tag', boardAssetTag: 'board_asset_tag' } as const;
const FIELDS = { ...PUBLIC_FIELDS, ...PRIVATE_FIELDS };
const ALWAYS_READ = new Set(['vendor', 'product', 'biosVendor', 'biosVersion']);

type Text = string | null | undefined;

export interface SystemFacts extends Partial<Record<keyof typeof FIELDS, Text>> {
  dmi: Record<string, string> | null;
}

export const system: Probe<SystemFacts> = {
  name: 'system',
  doc: `The machine's maker, model and firmware. The agent reads the firmware's DMI table in \`${DMI}\`. On a machine with no such table, only the maker and the model can be known, from the device tree or from \`/proc/sysinfo\` on s390x. A filler such as \`To Be Filled By O.E.M.\` counts as no value.`,
  facts: {
    vendor: ['string', "The machine's maker"],
    product: ['string', "The machine's model. On s390x this is the machine type, such as `3931`"],
    biosVendor: ['string', "The firmware's maker"],
    biosVersion: ['string', "The firmware's version"],
    biosDate: ['string', "The firmware's date, as in `04/01/2024`"],
    productFamily: ['string', 'The family of the model'],
    productSku: ['string', "The maker's number for the configuration"],
    productVersion: ['string', 'The version of the model'],
    boardName: ['string', "The main board's model"],
    boardVendor: ['string', "The main board's maker"],
    boardVersion: ['string', "The main board's version"],
    chassisType: [
      'string',
      "SMBIOS's number for the kind of chassis, such as `23` for a rack mount",
    ],
    chassisVendor: ['string', "The chassis's maker"],
    chassisVersion: ['string', "The chassis's version"],
    assetTag: ['string', "The chassis's asset tag, which is private"],
    boardAssetTag: ['string', "The main board's asset tag, which is private"],
    dmi: ['map', 'The fields that are not private, by their file names. Fillers are kept here'],
  },
  added: [...Object.keys(FIELDS).filter((fact) => !ALWAYS_READ.has(fact)), 'dmi'],
  labels: [
    {
      key: 'system.vendor',
      example: 'Dell_Inc',
      doc: "The machine's maker",
      fact: 'vendor',
    },
    {
      key: 'system.product',
      example: 'PowerEdge_R760',
      doc: "The machine's model. On s390x this is the machine type",
      fact: 'product',
    },
  ],
  read({ host: { files }, demand, remember }) {
    requireSys(files);
    const isAskedFor = (fact: string) =>
      fact in PRIVATE_FIELDS ? demand.names(fact) : ALWAYS_READ.has(fact) || demand.wants(fact);
    const read = (fact: string, field: string) => {
      // The kernel copies the table at boot.
      const text = remember(field, () => files.about(fact, () => readField(files, field)));
      if (fact in PRIVATE_FIELDS && NO_ASSET_TAG.test(text ?? '')) return undefined;
      if (text === null || (text !== undefined && !PLACEHOLDER.test(text))) return text;
      return files.about(fact, () => readWithoutDmi(files, fact));
    };
    const facts = Object.entries(FIELDS).map(([fact, field]): [string, Text] => [
      fact,
      isAskedFor(fact) ? read(fact, field) : null,
    ]);
    return {
      ...Object.fromEntries(facts),
      dmi: demand.wants('dmi') ? remember('dmi', () => readPublicFields(files)) : null,
    };
  },
};

function readField(files: HostFiles, field: string): Text {
  const text = unlessDenied(() => readDmi(files, field));
  return text === '' && !files.has(`${DMI}/${field}`) ? undefined : text;
}

function readPublicFields(files: HostFiles): Record<string, string> | null {
  const fields: Record<string, string> = {};
  for (const field of Object.values(PUBLIC_FIELDS)) {
    const text = readField(files, field);
    if (text === null) return null;
    if (text !== undefined) fields[field] = text;
  }
  return fields;
}

function readWithoutDmi(files: HostFiles, fact: string): Text {
  if (fact === 'vendor') return readSysinfo(files)?.manufacturer;
  if (fact !== 'product') return undefined;
  return readSysinfo(files)?.machineType ?? unlessDenied(() => readDeviceTree(files, 'model')?.[0]);
}
