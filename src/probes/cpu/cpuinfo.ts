/** The distinct values of each field that we use, across all processors. */
export type CpuInfo = ReadonlyMap<string, readonly string[]>;

/** What those fields say about the processor. */
export interface CpuIdentity {
  vendor?: string;
  vendorId?: string;
  family?: number;
  model?: number;
  modelName?: string;
  x86Level?: number;
  microarchitecture?: string | null;
  /** Whether the cores are of several kinds, where cpuinfo shows it. */
  mixedCores?: boolean;
  flags: string[];
}

const FIELD =
  /^[ \t]{0,16}(vendor_id|cpu family|model|model name|stepping|flags|features|cpu implementer|cpu part|cpu|platform|isa|uarch|mvendorid|marchid)[ \t]*:(.*)/gim;

/** /proc/cpuinfo has another layout on each architecture, but always `name : value` lines. */
export function parseCpuInfo(text: string): CpuInfo {
  const fields = new Map<string, Set<string>>();
  for (const [, name = '', value = ''] of text.matchAll(FIELD)) {
    const values = fields.get(name.toLowerCase()) ?? new Set();
    fields.set(name.toLowerCase(), values.add(value.trim()));
  }
  return new Map([...fields].map(([name, values]) => [name, [...values]]));
}

/** A process may run on any core, so only what all of them have counts. */
export function commonWords(lines: readonly string[], split: (line: string) => string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of lines) {
    for (const word of new Set(split(line.toLowerCase())))
      counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return [...counts]
    .flatMap(([word, count]) => (word && count === lines.length ? word : []))
    .toSorted();
}

/** The kernel never stops on a line of flags, so such a file may have lost some of them. */
export function endsInFlags(text: string): boolean {
  const lastLine = text.slice(text.lastIndexOf('\n') + 1);
  return (
    /^(flags|features|isa)\s*:/i.test(lastLine) && /^(cpuid level|bogomips|hart)\b/im.test(text)
  );
}
