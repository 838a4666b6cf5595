import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { isTypedInGo } from '../../config/yaml-types.js';
import { printable, printableLines, toJson } from '../../model/text.js';

const isUnsafe = (text: unknown) => typeof text === 'string' && printable(text) !== text;

/** Text gets quotes too if kubectl would read it as something else, as 1_000, or it needs an escape. */
const SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    new Type('!go', { kind: 'scalar', resolve: isTypedInGo }),
    new Type('!unsafe', { kind: 'scalar', resolve: isUnsafe }),
  ],
});

/** The same data as its JSON would give. */
export function toYaml(value: object): string {
  const json = toJson(value);
  // JSON escapes what is not printable, besides each quote and backslash.
  const needsEscapes = json.replaceAll(/\\["\\]/g, '').includes('\\');
  // An escape needs double quotes, and the library would write a line break as a block.
  const quoting = needsEscapes ? ({ forceQuotes: true, quotingType: '"' } as const) : {};
  const text = dump(JSON.parse(json), { lineWidth: -1, noRefs: true, schema: SCHEMA, ...quoting });
  // The library leaves marks of direction as they are.
  return printableLines(text);
}
