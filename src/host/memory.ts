// The package's root import loads every module; this one needs no shell.
import { mem } from 'systeminformation/linux/mem';

export async function readMemory(): Promise<{ total: number; swap: number }> {
  const { total, swaptotal } = await mem();
  // The library swallows read errors and answers with blanks.
  if (!total) throw new Error('cannot read the size of memory from /proc/meminfo');
  return { total, swap: swaptotal };
}
