// https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#extended-resources
import { isInDomain, NFD_DOMAIN } from './keys.js';
import { keyProblem } from './syntax.js';

export const LARGEST_QUANTITY = 2n ** 63n - 1n;

const QUANTITY =
  /^([+-]?)(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const BINARY_PREFIXES = ' KMGTPE';
const DECIMAL_PREFIXES = 'num kMGTPE';

/** A quantity such as 2, -1k or 1.5Gi, exactly. */
export function parseQuantity(text: string) {
  const [, sign, whole, fraction = '', binary = ' ', decimal = ' ', exponent = 0] =
    QUANTITY.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const thousands = DECIMAL_PREFIXES.indexOf(decimal) - DECIMAL_PREFIXES.indexOf(' ');
  const tens = Number(exponent) + 3 * thousands - fraction.length;
  return {
    sign: sign === '-' ? -1n : 1n,
    numerator:
      BigInt(whole + fraction) *
      1024n ** BigInt(BINARY_PREFIXES.indexOf(binary)) *
      10n ** BigInt(Math.max(tens, 0)),
    denominator: 10n ** BigInt(Math.max(-tens, 0)),
  };
}

/** A quantity in plain digits. Undefined unless it is whole and not negative. */
export function wholeQuantity(text: string): string | undefined {
  const parsed = parseQuantity(text);
  if (!parsed || parsed.sign < 0n || parsed.numerator % parsed.denominator !== 0n) return undefined;
  const whole = parsed.numerator / parsed.denominator;
  return whole <= LARGEST_QUANTITY ? String(whole) : undefined;
}

export function resourceNameProblem(name: string): string | undefined {
  // NFD puts its resources there, and pods can ask for them.
  const isNative = name.includes('kubernetes.io/') && !isInDomain(name, NFD_DOMAIN);
  if (!name.includes('/') || isNative || name.startsWith('requests.')) {
    return 'an extended resource needs a domain outside kubernetes.io, as in example.com/dongle';
  }
  // Quotas name it so.
  return keyProblem(name) ?? keyProblem(`requests.${name}`);
}
