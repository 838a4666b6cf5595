import { celType, isCelList, isCelMap, isCelUint, type CelMap, type CelValue } from '@bufbuild/cel';
import { contentOf, optional } from './library/optional.js';
import { quantityText } from './library/quantity.js';
import type { Meter } from './meter.js';

const STEPS_FOR_EACH_PART = 10;

/** A part of a map that is unknown is null. */
export type Plain = string | number | boolean | null | Plain[] | { [key: string]: Plain };

/** A value that no expression could print. */
export class UnprintableError extends Error {}

/** As JSON has it, and undefined for an optional without a value. It must be called during a run. */
export function toPlain(value: CelValue, meter: Meter): Plain | undefined {
  meter.spend(STEPS_FOR_EACH_PART + (typeof value === 'string' ? value.length : 0));
  if (typeof value === 'bigint' || typeof value === 'number') return toNumber(value);
  if (typeof value !== 'object') return value;
  if (value === null) return undefined;
  if (isCelUint(value)) return toNumber(value.value);
  if (optional.is(value)) return toPlain(contentOf(value) ?? null, meter);
  if (isCelList(value)) return [...value].map((item) => toPlain(item, meter) ?? null);
  if (isCelMap(value))
    return Object.fromEntries(
      [...value.keys()].map((key) => [
        String(isCelUint(key) ? key.value : key),
        toPlain(knownAt(value, key), meter) ?? null,
      ]),
    );
  const text = quantityText(value);
  if (text !== undefined) return text;
  throw new UnprintableError(`a value of the type ${celType(value).name} cannot be shown`);
}

/** One that JSON would round, or cannot hold, becomes text. */
function toNumber(value: bigint | number): number | string {
  const fits = typeof value === 'bigint' ? Number.isSafeInteger : Number.isFinite;
  return fits(Number(value)) ? Number(value) : String(value);
}

function knownAt(map: CelMap, key: Parameters<CelMap['get']>[0]): CelValue {
  try {
    return map.get(key) ?? null;
  } catch {
    // A partial map throws for a value that is unknown.
    return null;
  }
}
