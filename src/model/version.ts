// https://semver.org/#spec-item-11. CEL, NFD's rules and its templates each have their own grammar
// for a version, and all put versions in this order.

/** Three numbers, and then the identifiers of a pre-release. */
export type Version = readonly (bigint | string)[];

export function toVersionPart(text: string): bigint | string {
  return /^\d+$/.test(text) ? BigInt(text) : text;
}

/** -1 if the first is older, 1 if it is newer. It also compares two shorter lists of one length. */
export function compareVersions(a: Version, b: Version): number {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) break;
    if (typeof left !== typeof right) return typeof left === 'bigint' ? -1 : 1;
    if (left !== right) return left < right ? -1 : 1;
  }
  if (a.length === b.length) return 0;
  // A release is newer than its pre-releases, among which the longer is newer.
  return a.length === 3 || (b.length !== 3 && a.length > b.length) ? 1 : -1;
}
