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

/** No two real hosts have the same report. A few have lost a GPU, or lag behind. */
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
  if (index % 50 === 7)
    change('kernel', () => ({ version: '6.8.0-45-generic', minor: 8, level: 6008 }));
  if (index % 99 === 0) change('gpu', ({ devices }) => ({ devices: devices.slice(1) }));
  return facts;
}
