// https://docs.kernel.org/admin-guide/cputopology.html

// Twice the most that Linux can be built for.
const MAX_CPUS = 16_384;

/** Expands a list such as `0-3,8`. Undefined if it is not one. */
export function parseCpuList(text: string): number[] | undefined {
  const cpus: number[] = [];
  for (const range of text.trim() === '' ? [] : text.split(',')) {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
    const [from, to] = [Number(first), Number(last)];
    // Ascending order also bounds the work.
    if (!(from > (cpus.at(-1) ?? -1) && from <= to && to < MAX_CPUS)) return undefined;
    for (let cpu = from; cpu <= to; cpu++) cpus.push(cpu);
  }
  return cpus;
}
