import { BUILT_IN } from './built-in.js';
import { CHOICES } from './choices.js';
import type { TemplateFunction } from './define.js';
import { DICTS } from './dicts.js';
import { LISTS } from './lists.js';
import { NUMBERS } from './numbers.js';
import { PATTERNS } from './patterns.js';
import { SEMVER } from './semver.js';
import { TEXT } from './text.js';

/** Each gives the same result for the same arguments, so none reads the time, chance or the network. */
export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map(
  [BUILT_IN, TEXT, PATTERNS, NUMBERS, LISTS, DICTS, CHOICES, SEMVER].flatMap((group) =>
    Object.entries(group),
  ),
);
