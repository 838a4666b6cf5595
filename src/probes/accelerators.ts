// Which PCI devices are GPUs or AI accelerators. Each pattern matches "vendor:device class".
import { groupBy } from '../model/collections.js';

interface PciIds {
  address: string;
  vendor: string;
  device: string;
  class: string;
}

const GPUS = Object.entries({
  nvidia: /^10de:.... 03/,
  // Instinct parts are accelerators by class. The four exceptions are ATI's old server displays.
  amd: /^1002:(?!515e|5969|5159|4752).... (03|12)/,
  intel: /^8086:.... 03/,
  'moore-threads': /^1ed5:.... 03/,
});

const NPUS = Object.entries({
  amd: /^1022:(1502|17f0) /,
  aws: /^1d0f:(7[0-5]64|706[5-7]|7565) /,
  google: /^(1ac1:089a|1ae0:(0027|005e|0062|0063|006f|0076)) /,
  habana: /^1da3:.... 12/,
  hailo: /^1e60:/,
  huawei: /^19e5:.... 12/,
  // Intel's FPGAs share the class.
  intel: /^8086:(7d1d|ad1d|643e|b03e|fd3e) /,
  qualcomm: /^17cb:.... 12/,
  tenstorrent: /^1e52:/,
});

export const gpuVendor = (device: PciIds) => vendorAmong(GPUS, device);
export const npuVendor = (device: PciIds) => vendorAmong(NPUS, device);

/** A TPU7x chip shows as two functions of one slot. Only the first stands for it. */
export function onePerChip<Device extends PciIds>(devices: Device[]): Device[] {
  const chips = groupBy(devices, ({ vendor, device, address }) =>
    vendor === '1ae0' && device === '0076' ? address.replace(/\.\d$/, '') : address,
  );
  return [...chips.values()].map(([first]) => first);
}

function vendorAmong(patterns: [string, RegExp][], device: PciIds): string | undefined {
  const ids = `${device.vendor}:${device.device} ${device.class}`;
  return patterns.find(([, pattern]) => pattern.test(ids))?.[0];
}
