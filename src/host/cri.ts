import http2 from 'node:http2';
import net from 'node:net';
import { decodeStatus, decodeVersion, type CriStatus, type CriVersion } from './cri-messages.js';

const TIMEOUT_MS = 3000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const MAX_SOCKET_PATH_BYTES = 107;
const FRAME_HEADER_BYTES = 5;
const GRPC_UNIMPLEMENTED = '12';
const VERBOSE_STATUS_REQUEST = [0x08, 0x01];

export type CriAnswer = CriVersion & CriStatus;

/** Makes the two read-only calls of CRI v1. Undefined if the daemon does not serve CRI. */
export async function askRuntime(socketPath: string): Promise<CriAnswer | undefined> {
  // Node 20 would cut the path short and dial whatever that names.
  if (Buffer.byteLength(socketPath) > MAX_SOCKET_PATH_BYTES) {
    throw new Error(`the socket path is longer than ${MAX_SOCKET_PATH_BYTES} bytes`);
  }
  const socket = net.connect({ path: socketPath });
  const session = http2.connect('http://localhost', { createConnection: () => socket });
  let deadline: NodeJS.Timeout | undefined;
  try {
    const [version, status] = await new Promise<(Buffer | undefined)[]>((resolve, reject) => {
      deadline = setTimeout(
        () => reject(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)),
        TIMEOUT_MS,
      );
      session.on('error', reject);
      const calls = [call(session, 'Version', []), call(session, 'Status', VERBOSE_STATUS_REQUEST)];
      Promise.all(calls).then(resolve, reject);
    });
    return version && status && { ...decodeVersion(version), ...decodeStatus(status) };
  } finally {
    clearTimeout(deadline);
    session.destroy();
    socket.destroy();
  }
}

// https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md
function call(session: http2.ClientHttp2Session, method: string, message: number[]) {
  return new Promise<Buffer | undefined>((resolve, reject) => {
    const stream = session.request({
      ':method': 'POST',
      ':path': `/runtime.v1.RuntimeService/${method}`,
      'content-type': 'application/grpc',
      te: 'trailers',
    });
    const chunks: Buffer[] = [];
    let size = 0;
    let status: string | undefined;
    // An error comes in the headers, a success in the trailers.
    const noteStatus = (headers: http2.IncomingHttpHeaders) => {
      status = headers['grpc-status']?.toString() ?? status;
    };
    stream.on('response', noteStatus).on('trailers', noteStatus);
    stream.on('error', (error: Error) =>
      reject(error.cause instanceof Error ? error.cause : error),
    );
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) reject(new Error(`the ${method} reply is larger than 4 MiB`));
      else chunks.push(chunk);
    });
    stream.on('close', () => {
      const frame = Buffer.concat(chunks);
      const length = frame.length - FRAME_HEADER_BYTES;
      if (status === GRPC_UNIMPLEMENTED) resolve(undefined);
      else if (status !== '0')
        reject(new Error(`${method} ended with gRPC status ${status ?? 'missing'}`));
      else if (length >= 0 && frame[0] === 0 && frame.readUInt32BE(1) === length) {
        resolve(frame.subarray(FRAME_HEADER_BYTES));
      } else reject(new Error(`the ${method} reply is not one whole message`));
    });
    stream.end(Buffer.from([0, 0, 0, 0, message.length, ...message]));
  });
}
