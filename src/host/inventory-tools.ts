// The parts of systeminformation that run the host's tools. It swallows their errors, so whatever
// it leaves blank is null. Fields are picked one by one: it also gives serial numbers and asset tags.
import path from 'node:path';
import { baseboard } from 'systeminformation/linux/baseboard';
import { diskLayout } from 'systeminformation/linux/disk-layout';
import { memLayout } from 'systeminformation/linux/mem-layout';

export type MemoryModule = Awaited<ReturnType<typeof readMemoryModules>>[number];
export type Board = Awaited<ReturnType<typeof readBoard>>;
export type InventoryDisk = Awaited<ReturnType<typeof readDisks>>[number];

export async function readMemoryModules() {
  const modules = (await memLayout()).filter(({ size }) => size > 0);
  // With no table to read, the library makes up one module from the total memory.
  if (modules.every(({ type, ecc }) => type === null && ecc === null)) return [];
  return modules.map(({ size, type, clockSpeed, ecc, formFactor, manufacturer, partNum }) => ({
    sizeBytes: size,
    type: type || null,
    speedMts: clockSpeed || null,
    // It also says false where the firmware gives no details, as in a virtual machine.
    ecc: ecc || (type && clockSpeed ? ecc : null),
    formFactor: formFactor || null,
    vendor: manufacturer || null,
    partNumber: partNum || null,
  }));
}

export async function readBoard() {
  const { manufacturer, model, version, memSlots, memMax } = await baseboard();
  return {
    boardVendor: manufacturer || null,
    boardModel: model || null,
    boardVersion: version || null,
    memorySlots: memSlots || null,
    maxMemoryBytes: memMax || null,
  };
}

export async function readDisks() {
  return (await diskLayout()).map((disk) => ({
    name: path.basename(disk.device),
    // Old releases of lsblk give it as text, which the library passes on.
    sizeBytes: Number(disk.size as number | string) || null,
    type: disk.type || null,
    interface: disk.interfaceType || null,
    vendor: disk.vendor || null,
    model: disk.name.trim() || null,
    firmware: disk.firmwareRevision || null,
  }));
}
