import path from 'node:path';
import { messageOf } from '../../model/errors.js';
import type { CriAnswer } from '../../host/cri.js';
import type { Host } from '../../host/host.js';
import { UnavailableError, type ProbeInput } from '../probe.js';
import { parseLoadedConfig, type RuntimeConfig } from './config.js';
import { findInstall, type Install } from './installs.js';

/** All that the Node, the socket and the files have to say. One that failed gives its error. */
export interface RuntimeInputs {
  name: string | undefined;
  version: string | undefined;
  install: Install | undefined;
  fromNode: CriAnswer['handlers'];
  fromSocket: { handlers: CriAnswer['handlers']; config: RuntimeConfig | undefined } | Error;
  fromFiles: RuntimeConfig | Error;
}

/** Docker's containerd, say. Whatever its files declare, it runs no pod. */
export class NoCriError extends UnavailableError {}

/** The socket is not there, although the folder for sockets is. */
export class SocketMissingError extends UnavailableError {}

export async function gatherInputs(input: ProbeInput): Promise<RuntimeInputs> {
  const { host, options, node } = input;
  const [, nodeName, nodeVersion] =
    /^([\w.-]+):\/\/v?(\d.*)?/.exec(node?.kubelet.containerRuntimeVersion ?? '') ?? [];
  const install = host.files.about('install', () =>
    findInstall(host.files, { runtime: nodeName, version: nodeVersion }, options.criSocket),
  );
  const fromFiles = await readFiles(host, install, nodeVersion).catch(asError);
  const socket =
    options.criSocket ??
    (fromFiles instanceof Error ? undefined : fromFiles.socket) ??
    install?.socket;
  const answer = await askSocket(input, socket).catch(asError);
  const live = answer instanceof Error ? undefined : answer;
  const fromNode = node?.kubelet.runtimeHandlers ?? [];
  const [name, version] = [live?.name || undefined, live && asKubeletReports(live.version)];
  return {
    name: fromNode.length > 0 ? (nodeName ?? name) : (name ?? nodeName),
    version: fromNode.length > 0 ? (nodeVersion ?? version) : (version ?? nodeVersion),
    install,
    fromNode,
    fromSocket:
      answer instanceof Error
        ? answer
        : { handlers: answer.handlers, config: parseLoadedConfig(answer.config) },
    fromFiles,
  };
}

async function readFiles(host: Host, install: Install | undefined, version: string | undefined) {
  if (!install) throw new UnavailableError('found no container runtime');
  if (!install.config || !host.files.exists(install.config)) {
    throw new UnavailableError(`found no config of ${install.runtime}`);
  }
  const { config } = install;
  // The TOML parser loads only on a host that has files for it.
  const read =
    install.runtime === 'cri-o'
      ? (await import('./crio.js')).readCrioConfig
      : (await import('./containerd.js')).readContainerdConfig;
  return host.files.about('config', () => read(host, config, version));
}

async function askSocket({ host, options, node }: ProbeInput, socket: string | undefined) {
  if (!socket) throw new UnavailableError('found no CRI socket');
  const givenByUser = options.criSocket !== undefined;
  try {
    const files = givenByUser ? host.filesHolding(socket) : host.files;
    const located = files.exists(socket) && files.locate(socket);
    // A daemon that stops takes its socket along, and leaves the directory.
    if (!located && node?.lastVia === 'cri' && (givenByUser || files.exists(path.dirname(socket))))
      throw new Error('it is gone');
    if (!located) {
      const Missing = host.canSeeSocket(socket) ? SocketMissingError : UnavailableError;
      throw new Missing(`${socket} does not exist`);
    }
    const answer = await host.askRuntime(located);
    host.files.evidence?.note(socket, `the runtime at ${socket}`, 'cri');
    if (!answer) throw new NoCriError(`the daemon at ${socket} does not serve CRI v1`);
    return answer;
  } catch (error) {
    if (error instanceof UnavailableError) throw error;
    // Most agents have no right to the socket, by design.
    const denied = (error as NodeJS.ErrnoException).code === 'EACCES';
    const message = `CRI socket ${socket}: ${denied ? 'permission denied' : messageOf(error)}`;
    throw denied ? new UnavailableError(message) : new Error(message);
  }
}

/** The kubelet keeps a semantic version whole, and only the numbers of any other, such as 1.6.20~ds1. */
function asKubeletReports(version: string): string | undefined {
  const text = version.trim().replace(/^v/, '');
  return /^\d+\.\d+\.\d+(?:[-+][\dA-Za-z.+-]+)?$/.test(text)
    ? text
    : /^\d+(?:\.\d+)+/.exec(text)?.[0];
}

function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}
