// The GPUs and accelerators on PCI, and what their ids and their drivers say of them.
import type { HostFiles } from '../../host/files.js';
import { gpuVendor, npuVendor, onePerChip } from '../accelerators.js';
import { isLabelled, PCI_DEVICES, presentDevices, type PciDevice, type PciFacts } from '../pci.js';
import type { ProbeInput } from '../probe.js';
import { orUnknown } from '../sysfs.js';
import { REPORTERS, type DriverReport } from './driver.js';
import { describeByIds, type Description } from './models.js';
import { isAmbiguous, isShare } from './shares.js';

export interface Card {
  vendor: string;
  kind: 'gpu' | 'npu';
  address: string;
  ids: string;
  known: Description | undefined;
  /** Its ids are those of a guest's share of a GPU. */
  isShare: boolean;
  /** Its ids leave that open, so only its driver can settle its memory. */
  mayBeShare: boolean;
  /** Undefined while no driver reports on it, and null if the report cannot be read. */
  report?: DriverReport | null;
}

export function findCards(pci: PciFacts, mayBeGuest = () => true): Card[] {
  const cardOf = (device: PciDevice): Card | [] => {
    const graphics = gpuVendor(device);
    const vendor = graphics ?? npuVendor(device);
    const known = vendor === undefined ? undefined : describeByIds(vendor, device);
    // A laptop's or a camera's NPU is no peer of a GPU.
    if (!vendor || !(graphics || known)) return [];
    const { subsystemVendor, subsystemDevice } = device;
    const ids = [device.vendor, device.device, subsystemVendor, subsystemDevice].join(':');
    const kind = graphics ? 'gpu' : 'npu';
    return {
      vendor,
      kind,
      address: device.address,
      ids,
      known,
      isShare: isShare(vendor, device),
      mayBeShare: known !== undefined && isAmbiguous(vendor, device) && mayBeGuest(),
    };
  };
  const isCandidate = (device: PciDevice) => isLabelled(device) && !device.virtualFunction;
  return onePerChip(presentDevices(pci).filter(isCandidate)).flatMap(cardOf);
}

export const identityOf = ({ vendor, kind, address }: Card) => ({ vendor, kind, address });

/** A driver is asked once for each time that it is bound, and its answer stands when it has gone. */
export function readReport(files: HostFiles, card: Card, remember: ProbeInput['remember']) {
  const { vendor, address, ids } = card;
  const path = `${PCI_DEVICES}/${address}`;
  files.evidence?.note(path, `${path} has the ids ${ids.replace(/:+$/, '')}`);
  const last = remember(
    `${address} ${ids}`,
    (): { binding?: number; report?: DriverReport } => ({}),
  );
  const binding = files.inode(`${path}/driver`);
  if (last.report && last.binding === binding) return last.report;
  const report = orUnknown(() => REPORTERS[vendor]?.(files, path, card));
  if (report) Object.assign(last, { binding, report });
  return last.report ?? report;
}

/** The ids come first, so that no value changes when a driver loads. A card with no report takes its twin's. */
export function describe(card: Card, reported: Card[]) {
  const { ids, known } = card;
  const report = card.report ?? reported.find((twin) => twin.ids === ids)?.report;
  const unread = !report && card.report === null ? null : undefined;
  const model = known?.model ?? report?.model ?? unread;
  // Only the driver knows the memory of a share, or of an AMD model that has no size in the table.
  const isUnsettled = card.mayBeShare || (card.vendor === 'amd' && known && !known.memoryGib);
  if (!report && (card.isShare || isUnsettled)) return { model, memoryGib: null };
  if (card.isShare || report?.isShare) return { model, memoryGib: report?.memoryGib };
  return { model, memoryGib: known?.memoryGib ?? report?.memoryGib ?? unread };
}
