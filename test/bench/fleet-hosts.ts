// The kinds of machine in the benchmark's fleet, with as many devices and modules as real ones have.
import { bigServer, gpuAddress } from '../helpers/big-server.js';
import { containerdConfig } from '../helpers/host-tree.js';

const RUNTIME = { 'etc/containerd/config.toml': containerdConfig('runc') };
const NO_GPUS = Object.fromEntries(
  Array.from({ length: 8 }, (_, index) => [`sys/bus/pci/devices/${gpuAddress(index)}`, null]),
);

export const MACHINES = {
  gpu: { ...bigServer(), ...RUNTIME },
  metal: { ...bigServer({ devices: 150, modules: 130 }), ...RUNTIME, ...NO_GPUS },
  web: { ...bigServer({ devices: 20, modules: 80, builtIn: 200 }), ...RUNTIME, ...NO_GPUS },
};

/** What is amiss on a machine. */
export const FAULTS = {
  none: {},
  kernel: { 'proc/sys/kernel/osrelease': '6.8.0-45-generic\n' },
  gpu: { [`sys/bus/pci/devices/${gpuAddress(7)}`]: null },
};

export function faultOf(index) {
  if (index % 99 === 0) return 'gpu';
  return index % 50 === 7 ? 'kernel' : 'none';
}

/** No two real hosts have the same report. None of these changes a label. */
export function variedFacts(model, index) {
  const facts = new Map<string, any>(model);
  const change = (source, make) => {
    const reading = facts.get(source);
    facts.set(source, { ...reading, facts: { ...reading.facts, ...make(reading.facts) } });
  };
  change('memory', ({ totalBytes }) => ({ totalBytes: totalBytes - (index % 997) * 4096 }));
  change('modules', ({ loaded }) => ({ loaded: [...loaded, `pod_${index % 61}`] }));
  change('storage', ({ disks }) => ({
    disks: disks.map((disk, n) => ({ ...disk, inUse: Boolean((index >> n) & 1) })),
  }));
  return facts;
}
