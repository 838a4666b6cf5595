// https://pkg.go.dev/github.com/google/cel-go/cel#OptionalTypes
import {
  celFunc,
  celMethod,
  CelScalar,
  celType,
  isCelList,
  isCelMap,
  isCelUint,
  type CelList,
  type CelValue,
} from '@bufbuild/cel';
import { opaqueType } from './opaque.js';
import { LIST } from './operators.js';

const { BOOL, DYN } = CelScalar;

/** Its content is undefined for none. An unknown value is an error, and so never becomes none. */
export const optional = opaqueType<CelValue | undefined>('optional_type', (content) =>
  content === undefined ? [] : [content],
);

export function contentOf(value: CelValue): CelValue | undefined {
  if (optional.is(value)) return optional.unwrap(value);
  throw new Error(`expected an optional value, as a[?key] gives, and found ${celType(value).name}`);
}

function valueOf(value: CelValue): CelValue {
  const content = contentOf(value);
  if (content === undefined) throw new Error('the optional has no value');
  return content;
}

function isZero(value: CelValue): boolean {
  if (isCelList(value) || isCelMap(value)) return value.size === 0;
  if (value instanceof Uint8Array) return value.length === 0;
  return isCelUint(value) ? value.value === 0n : !value && !Number.isNaN(value);
}

function present(list: CelList): CelValue[] {
  return [...list].map(contentOf).filter((content) => content !== undefined);
}

const OPTIONAL = optional.type;

export const optionalFunctions = [
  celFunc('optional.of', [DYN], OPTIONAL, (value) => optional.wrap(value)),
  celFunc('optional.none', [], OPTIONAL, () => optional.wrap(undefined)),
  celFunc('optional.ofNonZeroValue', [DYN], OPTIONAL, (value) =>
    optional.wrap(isZero(value) ? undefined : value),
  ),
  celFunc('optional.unwrap', [LIST], LIST, present),
  celMethod('unwrapOpt', LIST, [], LIST, function () {
    return present(this);
  }),
  celFunc('@hasValue', [DYN], BOOL, (value) => contentOf(value) !== undefined),
  celMethod('hasValue', DYN, [], BOOL, function () {
    return contentOf(this) !== undefined;
  }),
  celFunc('@value', [DYN], DYN, valueOf),
  celMethod('value', DYN, [], DYN, function () {
    return valueOf(this);
  }),
  celMethod('first', LIST, [], OPTIONAL, function () {
    return optional.wrap(this.get(0));
  }),
  celMethod('last', LIST, [], OPTIONAL, function () {
    return optional.wrap(this.size > 0 ? this.get(this.size - 1) : undefined);
  }),
];
