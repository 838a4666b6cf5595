/** Compares the leading numbers of two versions, as in v1.2.10-rc1. A missing number is 0. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return Math.sign(difference);
  }
  return 0;
}

function numbersOf(version: string): number[] {
  const numbers = /^v?(\d+(?:\.\d+)*)/i.exec(version.trim())?.[1];
  if (!numbers) throw new Error(`"${version.slice(0, 40)}" is not a version`);
  return numbers.split('.').map(Number);
}
