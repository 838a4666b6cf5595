// Field numbers: https://github.com/kubernetes/cri-api/blob/master/pkg/apis/runtime/v1/api.proto
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

export interface CriVersion {
  name: string;
  version: string;
}

export interface CriStatus {
  /** Empty where the runtime predates the list. The default handler is there twice, once as ''. */
  handlers: { name: string; userNamespaces: boolean }[];
  /** The daemon's loaded config as JSON. It can hold registry passwords. */
  config: string | undefined;
}

export function decodeVersion(bytes: Uint8Array): CriVersion {
  const message = new Message(bytes);
  return { name: message.text(2), version: message.text(3) };
}

export function decodeStatus(bytes: Uint8Array): CriStatus {
  const message = new Message(bytes);
  return {
    handlers: message.children(3).map((handler) => ({
      name: handler.text(1),
      userNamespaces: handler.children(2).some((features) => features.flag(2)),
    })),
    config: message
      .children(2)
      .find((entry) => entry.text(1) === 'config')
      ?.text(2),
  };
}

class Message {
  readonly #delimited: [field: number, bytes: Uint8Array][] = [];
  readonly #flags = new Map<number, boolean>();

  constructor(bytes: Uint8Array) {
    const reader = new BinaryReader(bytes);
    try {
      while (reader.pos < reader.len) {
        const [field, type] = reader.tag();
        if (type === WireType.LengthDelimited) this.#delimited.push([field, reader.bytes()]);
        else if (type === WireType.Varint) this.#flags.set(field, reader.bool());
        else reader.skip(type, field);
      }
    } catch (cause) {
      throw new Error('the reply is not valid protobuf', { cause });
    }
  }

  text(field: number): string {
    return new TextDecoder().decode(this.#delimited.findLast(([number]) => number === field)?.[1]);
  }

  flag(field: number): boolean {
    return this.#flags.get(field) ?? false;
  }

  children(field: number): Message[] {
    return this.#delimited
      .filter(([number]) => number === field)
      .map(([, bytes]) => new Message(bytes));
  }
}
