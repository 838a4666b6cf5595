import { cpu } from 'systeminformation/linux/cpu';
import { diskLayout } from 'systeminformation/linux/disk-layout';
import { gpu } from 'systeminformation/linux/gpu';
import { memLayout } from 'systeminformation/linux/mem-layout';
import { system } from 'systeminformation/linux/system';

/** For people only: no label may depend on these. */
export type ReadableNames = Record<'system' | 'cpu' | 'gpus' | 'memoryModules' | 'disks', string[]>;

/** Fields are picked one by one: the library also gives serial numbers and UUIDs. */
export async function readReadableNames(): Promise<ReadableNames> {
  const [machine, processor, gpus, modules, disks] = await Promise.all([
    system(),
    cpu(),
    gpu(),
    memLayout(),
    diskLayout(),
  ]);
  return {
    system: names([machine], (each) => [each.manufacturer, each.model]),
    cpu: names([processor], (each) => [each.manufacturer, each.brand]),
    gpus: names(gpus, (each) => [each.vendor, each.model]),
    memoryModules: names(
      modules.filter(({ size }) => size),
      (each) => [gib(each.size), each.type, each.manufacturer, each.partNum],
    ),
    disks: names(disks, (each) => [gib(each.size), each.type, each.vendor, each.name]),
  };
}

function names<Item>(
  items: readonly Item[],
  words: (item: Item) => (string | null | undefined)[],
): string[] {
  return items.map((item) => words(item).filter(Boolean).join(' ')).filter(Boolean);
}

function gib(bytes: number): string {
  return `${Math.round(bytes / 2 ** 30)} GiB`;
}
