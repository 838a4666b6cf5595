// The two kinds of value that NFD can put in order. Each is read as a list of numbers.

const INTEGER = /^[+-]?0*\d{1,19}$/;
const VERSION = /^v?(\d{1,19})(?:\.(\d{1,19}))?(?:\.(\d{1,19}))?(?:-([^+]*))?(?:\+(.*))?$/s;
const SUFFIX_PART = /^[\dA-Za-z-]+$/;
const MAX_LENGTH = 256;

export type Ordered = readonly bigint[];

export function parseInteger(text: string): Ordered | undefined {
  const number = text.length <= MAX_LENGTH && INTEGER.test(text) ? BigInt(text) : undefined;
  return number !== undefined && BigInt.asIntN(64, number) === number ? [number] : undefined;
}

/** Up to three numbers. A suffix must be well-formed, as in https://semver.org, and is ignored. */
export function parseVersion(text: string): Ordered | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const [, major, minor = 0, patch = 0, release, build] = VERSION.exec(text) ?? [];
  const [releaseParts = [], buildParts = []] = [release?.split('.'), build?.split('.')];
  const isSound =
    [...releaseParts, ...buildParts].every((part) => SUFFIX_PART.test(part)) &&
    !releaseParts.some((part) => /^0\d+$/.test(part));
  return major !== undefined && isSound ? [major, minor, patch].map(BigInt) : undefined;
}
