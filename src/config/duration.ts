const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3600_000 };
const PART = /(\d+(?:\.\d+)?) *(ms|s|m|h) */gy;

/** Go's notation, as Kubernetes uses it, in milliseconds. Undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  const parts = [...text.toLowerCase().matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('').length !== text.length)
    return undefined;
  return parts.reduce(
    (sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}
