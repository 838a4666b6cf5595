// These two need no shell, and read paths that a pod shares with its host.
import { chassis } from 'systeminformation/linux/chassis';
import { npu } from 'systeminformation/linux/npu';

export interface Inventory {
  chassisType: string;
  chassisVendor: string;
  npus: { vendor: string; device: string; driver: string; name: string }[];
}

/** Fields are picked one by one: the library also gives serial numbers and asset tags. */
export async function readInventory(): Promise<Inventory> {
  const [{ type, manufacturer }, npus] = await Promise.all([chassis(), npu()]);
  return {
    chassisType: type,
    chassisVendor: manufacturer,
    npus: npus.map(({ vendorId, deviceId, driver, name }) => ({
      vendor: vendorId ?? '',
      device: deviceId ?? '',
      driver: driver ?? '',
      name,
    })),
  };
}
