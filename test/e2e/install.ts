import fs from 'node:fs';
import path from 'node:path';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { sh } from './tools.js';

/** A git repository of the working tree as it is now, with nothing built or installed. */
export async function copyOfRepository(t) {
  const directory = temporaryDirectory(t);
  const files = await sh('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: PROJECT,
  });
  for (const file of files
    .split('\0')
    .filter((name) => name && fs.existsSync(path.join(PROJECT, name)))) {
    fs.cpSync(path.join(PROJECT, file), path.join(directory, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Copy']])
    await sh('git', [...identity, ...args], { cwd: directory });
  return directory;
}

/** npm as a user's shell would run it, without the variables of the npm that started the tests. */
export function npm(args, cwd) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')),
  );
  return sh('npm', args, { cwd, env });
}
