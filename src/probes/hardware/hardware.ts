import { digest } from '../../model/syntax.js';
import { npuVendor } from '../accelerators.js';
import type { CpuFacts } from '../cpu/cpu.js';
import { fullKey, labelsOf } from '../labels.js';
import { installedGib } from '../memory.js';
import { isNetworkFunction } from '../network-functions.js';
import { LABELLED_CLASS, pci as pciProbe, type PciDevice, type PciFacts } from '../pci.js';
import { UnavailableError, type NodeContext, type Probe } from '../probe.js';
import { readOwnMemory } from './own-memory.js';
import { countOwnThreads } from './own-threads.js';

const KEY = 'hardware-class';
const DEVICE_COUNT = /^(pci|npu)\.hostcaps\.dev\//;

interface HardwareFacts {
  class: string;
  shape: string | null;
}

/** The addresses of the devices that each reading counted. */
const counted = new WeakMap<HardwareFacts, string[]>();

export const hardware: Probe<HardwareFacts> = {
  name: 'hardware',
  doc: 'The [hardware class](hardware.md#the-hardware-class), which is the same on machines with the same processor, memory and devices. The agent works it out from the probes `cpu` and `pci` and from `/proc/meminfo`.',
  needs: ['cpu', 'pci'],
  usesNode: true,
  facts: {
    class: ['string', 'The fingerprint of `hardware.shape`, which is the value of the label'],
    shape: ['string', 'A line of text that describes the processor, the memory and the devices'],
  },
  labels: [
    {
      key: KEY,
      example: '1x9k3f0qzt',
      doc: 'A fingerprint of the hardware. It does not change when you patch the OS or load a driver',
      fact: 'shape',
      value: (f) => f.class,
    },
  ],
  read(input) {
    const { factsOf } = input;
    const [cpu, pci] = [
      factsOf('cpu') as CpuFacts | undefined,
      factsOf('pci') as PciFacts | undefined,
    ];
    const kib = readOwnMemory(input);
    if (!cpu || !pci || !kib)
      throw new UnavailableError('the CPU, the PCI devices or the memory size is unknown');

    // Users select on the result: a change to this text moves every node to a new class. So it has
    // raw ids only, and no flags, which microcode changes. Network cards are not counted, because
    // clouds attach more of them as pods arrive.
    const devices = pci.devices.filter(isPartOfShape);
    const ids = (isCard: boolean) =>
      devices
        .filter((d) => d.class.startsWith('02') === isCard)
        .map((d) => `${d.vendor}:${d.device}`)
        .toSorted();
    const shape = [
      `cpu=${[cpu.vendorId, cpu.family, cpu.model].join('/')}`,
      `threads=${countOwnThreads(input.host.files, cpu)}`,
      `sockets=${cpu.sockets}`,
      `gib=${installedGib(kib * 1024)}`,
      `devices=${ids(false).join()}`,
      `network=${[...new Set(ids(true))].join()}`,
    ].join(' ');
    const facts = { class: digest(shape), shape };
    counted.set(
      facts,
      devices.map(({ address }) => address),
    );
    return facts;
  },
  standIn(facts, earlier, { node, factsOf }) {
    const pci = factsOf('pci') as PciFacts;
    if (earlier && countedFunction(earlier, pci)) return undefined;
    if (earlier?.shape && facts.shape)
      return lacksDevices(facts.shape, earlier.shape) ? earlier : undefined;
    if (earlier) return earlier.class === facts.class ? undefined : earlier;
    const published = node?.published.get(fullKey(KEY));
    const isAway = node && published && published !== facts.class && countsMore(node, pci);
    return isAway ? { class: published, shape: null } : undefined;
  },
};

function isPartOfShape(device: PciDevice): boolean {
  if (device.virtualFunction || isNetworkFunction(device)) return false;
  // AMD's NPU is part of the processor, whose model is in the shape already.
  return LABELLED_CLASS.test(device.class) || ![undefined, 'amd'].includes(npuVendor(device));
}

/** Whether a reading counted a virtual function, which it saw before the link `physfn` was there. */
function countedFunction(facts: HardwareFacts, { devices }: PciFacts): boolean {
  return devices.some((d) => d.virtualFunction && counted.get(facts)?.includes(d.address));
}

/** Whether the only difference from the earlier shape is that devices have gone. */
function lacksDevices(shape: string, earlier: string): boolean {
  const left = earlier.split(/[ ,=]/).filter(Boolean);
  for (const part of shape.split(/[ ,=]/).filter(Boolean)) {
    if (!left.includes(part)) return false;
    left.splice(left.indexOf(part), 1);
  }
  return left.length > 0;
}

/** Whether the Node's labels count a device that is not there now. */
function countsMore({ published }: NodeContext, pci: PciFacts): boolean {
  const counts = new Map(
    labelsOf(pciProbe, pci).offers.map(({ key, value }) => [key, Number(value)]),
  );
  return [...published].some(
    ([key, value]) => DEVICE_COUNT.test(key) && Number(value) > (counts.get(key) ?? 0),
  );
}
