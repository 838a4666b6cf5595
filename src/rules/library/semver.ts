// https://kubernetes.io/docs/reference/using-api/cel/#kubernetes-semver-library
import { celFunc, celMethod, CelScalar } from '@bufbuild/cel';
import { compareVersions, toVersionPart, type Version } from '../../model/version.js';
import { opaqueType } from './opaque.js';
import { comparisonMethods } from './ordered.js';

const { BOOL, INT, STRING } = CelScalar;
const MAX_LENGTH = 256;
const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+([\w.-]+))?$/;

const semver = opaqueType<Version>('kubernetes.Semver', (parts) => [...parts]);

function parseVersion(given: string, normalises: boolean): Version | undefined {
  if (given.length > MAX_LENGTH || given.includes('_')) return undefined;
  const [, major, minor = '', patch = '', early, build] =
    VERSION.exec(normalises ? normalised(given) : given) ?? [];
  if (major === undefined || build?.split('.').includes('')) return undefined;
  const parts = [major, minor, patch, ...(early?.split('.') ?? [])];
  if (parts.some((part) => /^(0\d+)?$/.test(part))) return undefined;
  const version = parts.map(toVersionPart);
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
  ...comparisonMethods(semver, compareVersions),
];
