import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** This file runs from .cache/js/test/helpers. */
export const PROJECT = path.resolve(import.meta.dirname, '../../../..');
export const PROGRAM = path.join(
  PROJECT,
  JSON.parse(fs.readFileSync(path.join(PROJECT, 'package.json'), 'utf8')).bin.hostcaps,
);

/** `t` is ava's context, or a `Scope`. */
export function temporaryDirectory(t) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'hostcaps-'));
  t.teardown(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function temporaryFile(t, content, name = 'file') {
  const file = path.join(temporaryDirectory(t), name);
  fs.writeFileSync(file, content);
  return file;
}

export function findOnPath(name) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((directory) => path.join(directory, name))
    .find((file) => fs.existsSync(file));
}
