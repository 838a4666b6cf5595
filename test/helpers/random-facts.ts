// Any facts of a probe's types, of which each may be unknown or absent.
import fc from 'fast-check';

const text = fc.oneof(
  fc.constantFrom('', '-', '?', '"', '\\', 'a b', 'a\nb', 'true', '__proto__', 'name'),
  fc.string({ unit: 'binary' }),
);

const valueOf = ([type, , fields]) =>
  ({
    string: () => text,
    int: () => fc.maxSafeInteger(),
    bool: () => fc.boolean(),
    list: () => fc.array(fields ? anyFactsOf(fields) : text, { maxLength: 3 }),
    map: () => fc.array(fc.tuple(text, fc.option(text))).map(Object.fromEntries),
  })[type]();

export const anyFactsOf = (docs) =>
  fc.record(
    Object.fromEntries(
      Object.entries<any>(docs).map(([name, doc]) => [name, fc.option(valueOf(doc))]),
    ),
    { requiredKeys: [], noNullPrototype: true },
  );
