// The GPUs and accelerators on PCI, and what their ids and their drivers say of them.
import type { HostFiles } from '../../host/files.js';
import { gpuVendor, npuVendor, onePerChip } from '../accelerators.js';
import { isLabelled, PCI_DEVICES, type PciDevice, type PciFacts } from '../pci.js';
import type { ProbeInput } from '../probe.js';
import { orUnknown } from '../sysfs.js';
import { REPORTERS, type DriverReport } from './driver.js';
import { describeByIds, type Description } from './models.js';

export interface Card {
  vendor: string;
  kind: 'gpu' | 'npu';
  address: string;
  ids: string;
  known: Description | undefined;
  report?: DriverReport;
}

export function findCards({ devices }: PciFacts): Card[] {
  const cardOf = (device: PciDevice): Card | [] => {
    const graphics = gpuVendor(device);
    const vendor = graphics ?? npuVendor(device);
    const known = vendor === undefined ? undefined : describeByIds(vendor, device);
    // A laptop's or a camera's NPU is no peer of a GPU.
    if (!vendor || !(graphics || known)) return [];
    const { subsystemVendor, subsystemDevice } = device;
    const ids = [device.vendor, device.device, subsystemVendor, subsystemDevice].join(':');
    return { vendor, kind: graphics ? 'gpu' : 'npu', address: device.address, ids, known };
  };
  const isCandidate = (device: PciDevice) => isLabelled(device) && !device.virtualFunction;
  return onePerChip(devices.filter(isCandidate)).flatMap(cardOf);
}

export const identityOf = ({ vendor, kind, address }: Card) => ({ vendor, kind, address });

/** A driver is asked once for each time that it is bound, and its answer stands when it has gone. */
export function readReport(
  files: HostFiles,
  { vendor, address, ids }: Card,
  remember: ProbeInput['remember'],
) {
  const path = `${PCI_DEVICES}/${address}`;
  files.evidence?.note(path, `${path} has the ids ${ids.replace(/:+$/, '')}`);
  const last = remember(
    `${address} ${ids}`,
    (): { binding?: number; report?: DriverReport } => ({}),
  );
  const binding = files.inode(`${path}/driver`);
  if (last.report && last.binding === binding) return last.report;
  const report = orUnknown(() => REPORTERS[vendor]?.(files, path, address));
  if (report) Object.assign(last, { binding, report });
  return last.report;
}

/** The ids come first, so that no value changes when a driver loads. A card with no report takes its twin's. */
export function describe({ ids, known, report }: Card, reported: Card[]): Description {
  const twin = reported.find((card) => card.ids === ids)?.report;
  return {
    model: known?.model ?? (report ?? twin)?.model,
    memoryGib: report?.isShare
      ? report.memoryGib
      : (known?.memoryGib ?? (report ?? twin)?.memoryGib),
  };
}
