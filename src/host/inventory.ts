// These two need no shell, and read paths that a pod shares with its host.
import { chassis } from 'systeminformation/linux/chassis';
import { npu } from 'systeminformation/linux/npu';

/** The library swallows errors, so whatever it leaves blank is null. */
export interface Inventory {
  chassisType: string | null;
  chassisVendor: string | null;
  npus: { vendor: string; device: string; driver: string; name: string }[];
}

/** Fields are picked one by one: the library also gives serial numbers and asset tags. */
export async function readInventory(): Promise<Inventory> {
  const [{ type, manufacturer }, npus] = await Promise.all([chassis(), npu()]);
  return {
    chassisType: type || null,
    chassisVendor: manufacturer || null,
    npus: npus.map(({ vendorId, deviceId, driver, name }) => ({
      vendor: vendorId ?? '',
      device: deviceId ?? '',
      driver: driver ?? '',
      name,
    })),
  };
}
