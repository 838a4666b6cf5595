// https://kubernetes.io/docs/reference/using-api/cel/#kubernetes-semver-library
import { celFunc, celMethod, CelScalar } from '@bufbuild/cel';
import { opaqueType } from './opaque.js';
import { compareOrdered, comparisonMethods } from './ordered.js';

const { BOOL, INT, STRING } = CelScalar;
const MAX_LENGTH = 256;
const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+([\w.-]+))?$/;

/** The three numbers, and then the identifiers of a pre-release. */
type Version = (bigint | string)[];

const semver = opaqueType<Version>('kubernetes.Semver', (parts) => parts);

function parseVersion(given: string, normalises: boolean): Version | undefined {
  if (given.length > MAX_LENGTH || given.includes('_')) return undefined;
  const [, major, minor = '', patch = '', early, build] =
    VERSION.exec(normalises ? normalised(given) : given) ?? [];
  if (major === undefined || build?.split('.').includes('')) return undefined;
  const parts = [major, minor, patch, ...(early?.split('.') ?? [])];
  if (parts.some((part) => /^(0\d+)?$/.test(part))) return undefined;
  const version = parts.map((part) => (/^\d+$/.test(part) ? BigInt(part) : part));
  return version.some((part) => typeof part === 'bigint' && part >= 2n ** 64n)
    ? undefined
    : version;
}

/** Drops a leading v and leading zeros, and adds a missing minor or patch number. */
function normalised(text: string): string {
  const [major = '', ...rest] = text.replace(/^v/, '').split('.');
  const [minor = '0', ...patch] = rest;
  return [major, minor, patch.length > 0 ? patch.join('.') : '0']
    .map((part) => part.replace(/^0+(?=\d)/, ''))
    .join('.');
}

function comparePrecedence(a: Version, b: Version): number {
  for (const [index, left] of a.slice(0, b.length).entries()) {
    const right = b[index] as Version[number];
    if (typeof left !== typeof right) return typeof left === 'bigint' ? -1 : 1;
    if (left !== right) return compareOrdered(left, right);
  }
  // A release is newer than its pre-releases, among which the longer is newer.
  const [left, right] = [a, b].map(({ length }) => (length === 3 ? Infinity : length));
  return compareOrdered(left as number, right as number);
}

function toSemver(text: string, normalises = false) {
  const version = parseVersion(text, normalises);
  if (!version) throw new Error(`"${text.slice(0, 40)}" is not a semantic version, as "1.2.3" is`);
  return semver.wrap(version);
}

const isSemver = (text: string, normalises = false) => parseVersion(text, normalises) !== undefined;

export const semverFunctions = [
  celFunc('semver', [STRING], semver.type, toSemver),
  celFunc('semver', [STRING, BOOL], semver.type, toSemver),
  celFunc('isSemver', [STRING], BOOL, isSemver),
  celFunc('isSemver', [STRING, BOOL], BOOL, isSemver),
  ...['major', 'minor', 'patch'].map((name, index) =>
    celMethod(name, semver.type, [], INT, function () {
      return BigInt.asIntN(64, semver.unwrap(this)[index] as bigint);
    }),
  ),
  ...comparisonMethods(semver, comparePrecedence),
];
