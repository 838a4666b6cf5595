// Versions and constraints in the dialect of Masterminds/semver, which sprig uses.
import { compareVersions, toVersionPart } from '../../../model/version.js';
import { spend } from '../limits.js';
import { takes, type Functions } from './define.js';

const MAX_LENGTH = 256;
const WORDS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const versionOf = (part: string) =>
  String.raw`v?(${part}(?:\.${part}){0,2})(?:-(${WORDS}))?(?:\+${WORDS})?`;
const VERSION = new RegExp(`^${versionOf(String.raw`\d+`)}$`);
const LIMIT = new RegExp(`^(!=|>=|=>|<=|=<|~>|[=><~^]?)${versionOf(String.raw`(?:\d+|[xX*])`)}$`);

interface Version {
  /** A limit has only those before its first wildcard. */
  numbers: bigint[];
  prerelease: string;
}

function parseVersion(text: string): Version {
  const [, core, prerelease = ''] = VERSION.exec(short(text)) ?? [];
  if (!core || /(^|\.)0\d+(\.|$)/.test(prerelease))
    throw new Error(`"${text}" is not a semantic version`);
  return { numbers: `${core}.0.0`.split('.', 3).map(BigInt), prerelease };
}

function short(text: string): string {
  if (text.length > MAX_LENGTH) throw new Error(`it takes at most ${MAX_LENGTH} characters`);
  spend(20 + text.length);
  return text;
}

function partsOf({ numbers, prerelease }: Version) {
  const identifiers = prerelease ? prerelease.split('.').map(toVersionPart) : [];
  return [...[...numbers, 0n, 0n, 0n].slice(0, 3), ...identifiers];
}

function compareNumbers(version: Version, limit: Version, count: number): number {
  return compareVersions(partsOf(version).slice(0, count), partsOf(limit).slice(0, count));
}

function satisfies(version: Version, operator: string, limit: Version): boolean {
  const given = limit.numbers.length;
  const order = compareVersions(partsOf(version), partsOf(limit));
  // 1.2 and 1.2.x stand for all of 1.2.
  const orderToRange = given < 3 ? compareNumbers(version, limit, given) : order;
  const shares = (count: number) => order >= 0 && compareNumbers(version, limit, count) === 0;
  const firstAboveZero = limit.numbers.findIndex(Boolean);
  if (operator === '!=') return orderToRange !== 0 || (given === 2 && version.prerelease !== '');
  if (operator === '<') return order < 0;
  if (operator === '>') return orderToRange > 0;
  if (operator === '<=' || operator === '=<') return orderToRange <= 0;
  if (operator === '>=' || operator === '=>') return order >= 0;
  if (operator === '^') return shares(firstAboveZero < 0 ? given : firstAboveZero + 1);
  if (operator.startsWith('~'))
    return shares(given === 3 && firstAboveZero < 0 ? 0 : Math.min(given, 2));
  return given < 3 ? shares(given) : order === 0;
}

function parseLimit(text: string): [operator: string, limit: Version] {
  const [, operator = '', core, prerelease = ''] = LIMIT.exec(text) ?? [];
  if (!core) throw new Error(`"${text}" is not a constraint`);
  const numbers =
    core
      .replace(/[xX*].*/, '')
      .match(/\d+/g)
      ?.map(BigInt) ?? [];
  // Sprig's answers to these follow no rule, and differ between its releases.
  if (
    (numbers.length === 0 && !['', '=', '>='].includes(operator)) ||
    (numbers.length < 3 && operator === '!=' && prerelease)
  )
    throw new Error(`it needs the constraint "${text}", which hostcaps lacks`);
  return [operator, { numbers, prerelease }];
}

function semverCompare(constraint: string, text: string): boolean {
  const alternatives = short(constraint)
    .replaceAll(/([^\s|,]+)\s+-\s+/g, '>=$1 <=')
    .replaceAll(/([=><~^])\s+/g, '$1')
    .split('||')
    .map((all) =>
      all
        .trim()
        .split(/[\s,]+/)
        .map(parseLimit),
    );
  const version = parseVersion(text);
  // A prerelease, such as the kernel 6.8.0-45, meets only constraints that name a prerelease.
  return alternatives.some(
    (limits) =>
      (!version.prerelease || limits.some(([, { prerelease }]) => prerelease)) &&
      limits.every(([operator, limit]) => satisfies(version, operator, limit)),
  );
}

export const SEMVER: Functions = {
  semverCompare: takes(['string', 'string'], semverCompare),
};
