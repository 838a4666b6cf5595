// The library has no room for types of our own, except as protobuf messages. These have no fields.
import { objectType, type CelValue } from '@bufbuild/cel';
import { reflect } from '@bufbuild/protobuf/reflect';
import { EmptySchema } from '@bufbuild/protobuf/wkt';

interface Held<Content> {
  typeName: string;
  content: Content;
  parts: CelValue[];
}

const held = new WeakMap<object, Held<unknown>>();

/** Two values of the type are equal if their parts are. */
export function opaqueType<Content>(typeName: string, partsOf: (content: Content) => CelValue[]) {
  const schema = { ...EmptySchema, typeName } as typeof EmptySchema;
  return {
    type: objectType(schema),
    wrap: (content: Content) => {
      const value = reflect(schema);
      held.set(value, { typeName, content, parts: partsOf(content) });
      return value as never;
    },
    unwrap: (value: unknown) => (opaqueOf(value) as Held<Content>).content,
    is: (value: unknown) => opaqueOf(value)?.typeName === typeName,
  };
}

export function opaqueOf(value: unknown): Held<unknown> | undefined {
  return typeof value === 'object' && value !== null ? held.get(value) : undefined;
}
