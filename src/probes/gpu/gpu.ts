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
  doc: `GPUs, from \`pci\` and \`${PLATFORM_DEVICES}\`, and the data-centre accelerators of AWS, Google and Habana. [Hardware](hardware.md) says where each value comes from.`,
  needs: ['pci'],
  usesNode: true,
  facts: {
    devices: [
      'list',
      'Each GPU or accelerator, but for SR-IOV virtual functions',
      {
        vendor: ['string', 'Such as `nvidia` or `aws`'],
        kind: ['string', '`gpu`, or `npu` for an accelerator'],
        address: ['string', 'Its PCI address, or its name on the platform bus'],
        model: ['string', 'Such as `h100`; empty if neither its ids nor its driver name it'],
        memoryGib: ['int', 'Its own memory; 0 if that is not known'],
        driver: ['string', 'The driver that is bound to it, such as `nvidia` or `vfio-pci`'],
        driverVersion: [
          'string',
          'Empty for `vfio-pci`, and for most drivers that come with the kernel',
        ],
      },
    ],
    heldLabels: ['list', 'Labels on the Node that came from a driver which is not bound now'],
  },
  labels: [
    {
      key: `${FAMILY}VENDOR`,
      example: '8',
      doc: "How many GPUs there are of `nvidia`, `amd`, `intel` or `moore-threads`, or on a system on a chip of `arm`, `broadcom` or `qualcomm`. A server's management display or an emulated one is no GPU",
      fact: 'devices',
      members: (f) => count(f.devices.filter((d) => d.kind === 'gpu').map((d) => d.vendor)),
      // The next family has the same prefix, so this answers for both.
      explain: ({ devices }, name) => {
        const alike = devices.filter((d) => [d.vendor, modelName(d)].includes(name));
        const isNpu = alike.some((d) => d.kind === 'npu' && d.vendor === name);
        return {
          whyNot: isNpu ? `these are counted in npu.hostcaps.dev/${name}` : undefined,
          lines: [`gpu.devices has ${alike.length} of this kind, among ${devices.length}`],
          subjects: alike.map((d) => d.address),
        };
      },
    },
    {
      key: `${FAMILY}VENDOR-MODEL`,
      example: '8',
      doc: 'How many there are of a model, such as `nvidia-h100` or `aws-trainium2`',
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
      doc: 'The model, where all GPUs and accelerators agree',
      fact: 'devices',
      value: (f) => (f.heldLabels.includes(MODEL) ? null : agreed(f.devices.map((d) => d.model))),
    },
    {
      key: 'gpu.memory-gib',
      example: '80',
      doc: 'The memory of each, where all agree',
      fact: 'devices',
      value: (f) =>
        f.heldLabels.includes(MEMORY) ? null : agreed(f.devices.map((d) => d.memoryGib)),
    },
    {
      key: 'gpu.driver-version',
      example: '580.82.07',
      doc: "The driver's version, where all agree. Devices that are bound to `vfio-pci` have no say",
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
