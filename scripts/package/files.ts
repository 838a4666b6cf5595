// Writes the packages' files with fixed modes, so that neither the checkout nor the umask shows.
import fs from 'node:fs';
import path from 'node:path';

export const EXECUTABLE = 0o755;

export const readText = (file: string) => fs.readFileSync(file, 'utf8');

export function write(file: string, content: string | Buffer, mode = 0o644): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  fs.chmodSync(file, mode);
}

export function copy(source: string, file: string, mode?: number): void {
  write(file, fs.readFileSync(source), mode);
}

export function copyFolder(source: string, folder: string, mode?: number): void {
  for (const name of filesIn(source)) copy(`${source}/${name}`, `${folder}/${name}`, mode);
}

export function link(target: string, file: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.symlinkSync(target, file);
}

/** The regular files at any depth, as sorted relative paths. */
export function filesIn(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => fs.lstatSync(`${folder}/${name}`).isFile())
    .toSorted();
}

/** Replaces text that must be there, so that a change to the file's source cannot go unnoticed. */
export function replaceIn(file: string, pattern: RegExp, replacement: string): void {
  const text = readText(file);
  if (!pattern.test(text)) throw new Error(`${file} has nothing that matches ${pattern}`);
  fs.writeFileSync(file, text.replace(pattern, replacement));
}
