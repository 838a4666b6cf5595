import { execFile, type ExecFileOptions } from 'node:child_process';
import { promisify } from 'node:util';

/** Resolves to the command's output. It sees no variable of the user's but PATH. */
export async function run(command: string, args: string[], options: ExecFileOptions = {}) {
  const env = { PATH: process.env.PATH, ...options.env };
  return (await promisify(execFile)(command, args, { ...options, env, encoding: 'utf8' })).stdout;
}
