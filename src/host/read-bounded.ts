import fs from 'node:fs';

const chunk = Buffer.allocUnsafeSlow(64 * 1024);

/** Reads an open file to its end, and closes it. Pipes and the files of /proc do not know their size. */
export function readBounded(descriptor: number, limit: number): Buffer {
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total <= limit;) {
      const length = fs.readSync(descriptor, chunk, 0, chunk.length, null);
      if (length === 0) return (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks, total);
      chunks.push(Buffer.from(chunk.subarray(0, length)));
      total += length;
    }
    throw new Error(
      `larger than ${limit >= 2 ** 20 ? `${limit / 2 ** 20} MiB` : `${limit / 1024} KiB`}`,
    );
  } finally {
    fs.closeSync(descriptor);
  }
}
