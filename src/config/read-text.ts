import fs from 'node:fs';

/** Reads a file that the user named, which may be a pipe. */
export async function readText(file: string, limit: number): Promise<string> {
  const bytes = Buffer.concat(await fs.createReadStream(file, { end: limit }).toArray());
  if (bytes.length > limit) throw new Error(`larger than ${limit / 2 ** 20} MiB`);
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}
