import type { HostFiles } from '../../host/files.js';
import { groupBy } from '../../model/collections.js';
import { fullKey } from '../labels.js';
import { PCI_DEVICES, type PciFacts } from '../pci.js';
import { UnavailableError, type LabelValue, type Probe } from '../probe.js';
import { orUnknown } from '../sysfs.js';
import { describe, findCards, identityOf, readReport, type Card } from './cards.js';
import { PASSTHROUGH, readDriver, REPORTERS } from './driver.js';
import { isKnownByIds } from './models.js';
import { findPlatformGpus, PLATFORM_DEVICES } from './platform.js';
import { isBareMetal } from './shares.js';

const FAMILY = 'gpu.hostcaps.dev/';
const [MODEL, MEMORY] = [fullKey('gpu.model'), fullKey('gpu.memory-gib')];

export interface Gpu {
  vendor: string;
  kind: 'gpu' | 'npu';
  address: string;
  model?: string | null;
  memoryGib?: number | null;
  driver?: string | null;
  driverVersion?: string | null;
}

export interface GpuFacts {
  devices: Gpu[];
  heldLabels: string[];
}

export const gpu: Probe<GpuFacts> = {
  name: 'gpu',
  doc: `The GPUs, and the data-centre accelerators of AWS, Google and Habana. The agent finds them among the devices of the probe \`pci\` and in \`${PLATFORM_DEVICES}\`. [Hardware](hardware.md#gpus-and-accelerators) says where each value comes from.`,
  needs: ['pci'],
  usesNode: true,
  facts: {
    devices: [
      'list',
      'Each GPU or accelerator, except one that is [lost](hardware.md#lost-gpus) and the virtual functions of a GPU on this host',
      {
        vendor: ['string', 'The maker, such as `nvidia` or `aws`'],
        kind: ['string', '`gpu`, or `npu` for an accelerator'],
        address: ['string', "The PCI address, or the device's name on the platform bus"],
        model: [
          'string',
          'The model, such as `h100`. It is empty if neither the ids nor the driver name the device',
        ],
        memoryGib: [
          'int',
          "The device's [own memory](hardware.md#memory) in GiB. It is 0 if neither the ids nor the driver give a size",
        ],
        driver: [
          'string',
          'The driver that is bound to the device, such as `nvidia` or `vfio-pci`',
        ],
        driverVersion: [
          'string',
          "The driver's version. It is empty for `vfio-pci`, and for most drivers that come with the kernel",
        ],
      },
    ],
    heldLabels: [
      'list',
      'The GPU labels that stay on the Node although the driver that gave them is not bound now',
    ],
  },
  labels: [
    {
      key: `${FAMILY}VENDOR`,
      example: '8',
      doc: 'The number of GPUs from [this vendor](hardware.md#which-devices-count), such as `nvidia`',
      fact: 'devices',
      members: (f) => count(f.devices.filter((d) => d.kind === 'gpu').map((d) => d.vendor)),
      // The next family has the same prefix, so this answers for both.
      explain: ({ devices }, name) => {
        const alike = devices.filter((d) => [d.vendor, modelName(d)].includes(name));
        const isNpu = alike.some((d) => d.kind === 'npu' && d.vendor === name);
        return {
          whyNot: isNpu ? `these are counted in npu.hostcaps.dev/${name}` : undefined,
          lines: [`gpu.devices has ${alike.length} of this kind, among ${devices.length}`],
          subjects: ['lost', ...alike.map((d) => d.address)],
        };
      },
    },
    {
      key: `${FAMILY}VENDOR-MODEL`,
      example: '8',
      doc: 'The number of devices of this model, such as `nvidia-h100` or `aws-trainium2`',
      fact: 'devices',
      members: (f) => [
        ...count(f.devices.flatMap((d) => modelName(d) ?? [])),
        ...f.heldLabels.flatMap((key): [string, null][] =>
          key.startsWith(FAMILY) ? [[key.slice(FAMILY.length), null]] : [],
        ),
      ],
    },
    {
      key: 'gpu.model',
      example: 'h100',
      doc: 'The model, if all GPUs and accelerators have the same one',
      fact: 'devices',
      value: (f) => (f.heldLabels.includes(MODEL) ? null : agreed(f.devices.map((d) => d.model))),
    },
    {
      key: 'gpu.memory-gib',
      example: '80',
      doc: 'The memory of one device in GiB, if all have the same amount',
      fact: 'devices',
      value: (f) =>
        f.heldLabels.includes(MEMORY) ? null : agreed(f.devices.map((d) => d.memoryGib)),
    },
    {
      key: 'gpu.driver-version',
      example: '580.82.07',
      doc: "The driver's version, if all devices have the same one. Devices that are bound to `vfio-pci` are ignored",
      fact: 'devices',
      value: (f) =>
        agreed(
          f.devices.filter((d) => !PASSTHROUGH.test(d.driver ?? '')).map((d) => d.driverVersion),
        ),
    },
  ],
  read({ host: { files }, factsOf, remember, node }) {
    const pci = factsOf('pci') as PciFacts | undefined;
    if (!pci) throw new UnavailableError('it follows pci, which cannot tell');
    for (const address of pci.lost ?? [])
      files.evidence?.note(address, `${address} has fallen off the bus, and is left out`, 'lost');
    const mayBeGuest = () => !remember('bare metal', () => isBareMetal(files));
    const cards = findCards(pci, mayBeGuest).map((card) => ({
      ...card,
      report: files.about(card.address, () => readReport(files, card, remember)),
    }));
    const reported = cards.filter((card) => card.report);
    const devices = [
      ...cards.map((card) => ({ ...identityOf(card), ...describe(card, reported) })),
      ...findPlatformGpus(files, remember).map((chip) => ({ ...chip, kind: 'gpu' as const })),
    ].map((device) => ({ ...device, ...readBinding(files, device.address) }));
    const silent = cards.filter((card) => card.vendor in REPORTERS && !card.known && !card.report);
    const heldLabels = labelsToHold(node?.lastPublished ?? [], devices, silent);
    const forgotten = heldLabels.length > 0 ? silent.map(({ address }) => address) : [];
    return {
      devices: devices.map((d) => (forgotten.includes(d.address) ? withUnknownReport(d) : d)),
      heldLabels,
    };
  },
};

/** For a snapshot of release 0.1.0, which had only the PCI devices. */
export function gpusAmong(pci: PciFacts): GpuFacts {
  const unknown = { model: null, memoryGib: null, driver: null, driverVersion: null };
  return {
    devices: findCards(pci).map((card) => ({ ...identityOf(card), ...unknown })),
    heldLabels: [],
  };
}

/** A driver that cannot be told must not cost the counts. */
export function readBinding(files: HostFiles, address: string) {
  const bus = /^[\da-f]+:[\da-f]+:[\da-f]+\.\d$/.test(address) ? PCI_DEVICES : PLATFORM_DEVICES;
  const binding = files.about(address, () =>
    orUnknown(() => readDriver(files, `${bus}/${address}`)),
  );
  return binding ?? { driver: null, driverVersion: null };
}

/** After a restart, only the Node knows what a driver said of a card that is now `silent`. */
function labelsToHold(published: readonly string[], devices: Gpu[], silent: Card[]): string[] {
  if (silent.length === 0) return [];
  const present = new Set(devices.flatMap((device) => [device.vendor, modelName(device)]));
  const missing = published
    .flatMap((key) => (key.startsWith(FAMILY) ? key.slice(FAMILY.length) : []))
    .filter((name) => !present.has(name));
  const mayBeSilent = (name: string) =>
    !isKnownByIds(name) && silent.some(({ vendor }) => name.startsWith(`${vendor}-`));
  // Otherwise a card has been taken out, and the Node describes other hardware.
  if (!missing.every(mayBeSilent)) return [];
  const shared = silent.length === devices.length ? [MODEL, MEMORY] : [];
  return [
    ...missing.map((name) => FAMILY + name),
    ...shared.filter((key) => published.includes(key)),
  ];
}

/** For a card whose labels are held, so that rules hold theirs too. Only amdgpu reports memory. */
function withUnknownReport(device: Gpu): Gpu {
  const { vendor, model = null, memoryGib = vendor === 'amd' ? null : undefined } = device;
  return { ...device, model, memoryGib };
}

const modelName = ({ vendor, model }: Gpu) => (model ? `${vendor}-${model}` : undefined);

function count(names: string[]): [string, number][] {
  return [...groupBy(names, (name) => name)].map(([name, { length }]) => [name, length]);
}

function agreed(values: LabelValue[]): LabelValue {
  const known = new Set(values.filter((value) => value !== null));
  if (known.size > 1 || known.has(undefined)) return undefined;
  return values.includes(null) ? null : values[0];
}
