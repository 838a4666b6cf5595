import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { filesIn } from './files.js';

export const digestOf = (algorithm: string, content: string | Buffer) =>
  createHash(algorithm).update(content).digest('hex');

/** A line for each file in the folder, as sha256sum and md5sum write them. */
export function checksumsOf(folder: string, algorithm: 'sha256' | 'md5'): string {
  return filesIn(folder)
    .map((name) => `${digestOf(algorithm, fs.readFileSync(`${folder}/${name}`))}  ${name}\n`)
    .join('');
}
