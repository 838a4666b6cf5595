import path from 'node:path';
import { PROGRAM, temporaryDirectory, temporaryFile } from './paths.js';
import { startProcess } from './processes.js';
import { startHttpServer } from './servers.js';

/**
 * How to run the built program so that it can reach no real metadata service or runtime socket.
 * `host` is a tree that the test made, or 'this machine'.
 */
export async function programCommand(
  t,
  { host, metadata, criSocket, config, args = [], env = {}, wrapper = [], program }: any,
) {
  const home = temporaryDirectory(t);
  const { url } =
    metadata ?? (await startHttpServer(t, (_, response) => response.writeHead(404).end()));
  const flags = ['--metadata-url', url];
  if (host === 'this machine' || host.isMounted)
    flags.push('--cloud', 'none', '--cri-socket', criSocket ?? path.join(home, 'none.sock'));
  else if (criSocket) flags.push('--cri-socket', criSocket);
  if (host.root) flags.push('--host-root', host.root);
  if (config !== undefined) {
    flags.push(
      '--config',
      temporaryFile(t, typeof config === 'string' ? config : JSON.stringify(config), 'config.yaml'),
    );
  }
  const [command, ...rest] = [
    ...wrapper,
    ...(program ? [program] : [process.execPath, PROGRAM]),
    ...flags,
    ...args,
  ];
  return [command, rest, { env: { PATH: process.env.PATH, HOME: home, ...env } }];
}

export async function startProgram(t, options) {
  return startProcess(t, ...(await programCommand(t, options)));
}

export async function runProgram(t, options) {
  return (await startProgram(t, options)).exited;
}

export async function printJson(t, { args = [], ...options }) {
  const { code, stdout, stderr } = await runProgram(t, {
    ...options,
    args: ['--print', '-o', 'json', ...args],
  });
  if (code !== 0) throw new Error(`hostcaps exited ${code}: ${stderr}`);
  return JSON.parse(stdout);
}
