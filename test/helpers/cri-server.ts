import http2 from 'node:http2';
import path from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { temporaryDirectory } from './paths.js';
import { listen } from './servers.js';

/** Protobuf from [field, value] pairs, where a value is text, a boolean or more pairs. */
export function encode(fields) {
  const writer = new BinaryWriter();
  for (const [field, value] of fields) {
    if (typeof value === 'boolean') writer.tag(field, WireType.Varint).bool(value);
    else
      writer
        .tag(field, WireType.LengthDelimited)
        .bytes(Array.isArray(value) ? encode(value) : Buffer.from(value));
  }
  return writer.finish();
}

export function encodeStatus(handlers, config?) {
  const entries = handlers.map(({ name, userNamespaces }) => [
    3,
    [
      [1, name],
      [
        2,
        [
          [1, true],
          [2, userNamespaces],
        ],
      ],
    ],
  ]);
  return encode(
    config
      ? [
          [
            2,
            [
              [1, 'config'],
              [2, config],
            ],
          ],
          ...entries,
        ]
      : entries,
  );
}

/** Stands in for the runtimes that the test machines lack, and for broken ones. */
export async function startCriServer(t, respond) {
  const socket = path.join(temporaryDirectory(t), 'cri.sock');
  const server = http2.createServer().on('stream', (stream, headers) => {
    stream.on('error', () => {}).resume();
    respond(headers[':path'].split('/').at(-1), stream);
  });
  await listen(t, server, socket);
  return socket;
}

export function reply(stream, message, { claimedLength = message.length } = {}) {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(claimedLength, 1);
  stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
  stream.end(Buffer.concat([header, message]));
}

export function startRuntime(t, { name, version, handlers, config }) {
  const versionReply = encode([
    [2, name],
    [3, version],
  ]);
  const statusReply = encodeStatus(handlers, JSON.stringify(config));
  return startCriServer(t, (method, stream) =>
    reply(stream, method === 'Version' ? versionReply : statusReply),
  );
}
