import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PROJECT } from '../../scripts/tools.js';

export { findOnPath, PROJECT } from '../../scripts/tools.js';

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
