import { gunzipSync } from 'node:zlib';
import { messageOf } from '../model/errors.js';
import { BadReplyError } from './api-error.js';

/** Near the longest text that Node.js can hold. */
const MAX_BYTES = 500 * 2 ** 20;
const MAX_CHUNK_BYTES = 16 * 2 ** 20;
const MIN_CHUNK_BYTES = 1024;

export function gunzipText(body: Buffer): string {
  try {
    // It ends with the size of its content, so that one buffer can take all of it.
    const size = body.readUInt32LE(body.length - 4);
    const chunkSize = Math.min(size, MAX_CHUNK_BYTES) + MIN_CHUNK_BYTES;
    return gunzipSync(body, { chunkSize, maxOutputLength: MAX_BYTES }).toString();
  } catch (error) {
    throw new BadReplyError(`it cannot be unpacked: ${messageOf(error)}`);
  }
}
