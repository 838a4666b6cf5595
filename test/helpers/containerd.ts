import fs from 'node:fs';
import path from 'node:path';
import { findOnPath, temporaryDirectory } from './paths.js';
import { startProcess } from './processes.js';
import { eventually } from './wait.js';

export const CONTAINERD = {
  available: findOnPath('containerd'),
  advice: 'needs containerd on PATH',
};

export const REGISTRY_PASSWORD = 'hunter2-registry-password';

/** A real containerd that keeps all its state in a temporary directory. */
export async function startContainerd(t, { handlers = ['runc'], socket, cri = true }: any = {}) {
  const directory = temporaryDirectory(t);
  socket ??= path.join(directory, 'containerd.sock');
  const disabled = ['io.containerd.internal.v1.opt', ...(cri ? [] : ['io.containerd.grpc.v1.cri'])];
  const runtime = (name) => `
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.${name}]
runtime_type = "io.containerd.${name === 'runsc' ? 'runsc.v1' : 'runc.v2'}"`;
  const config = path.join(directory, 'config.toml');
  fs.writeFileSync(
    config,
    `version = 2
root = "${directory}/root"
state = "${directory}/state"
disabled_plugins = ${JSON.stringify(disabled)}
grpc = { address = "${socket}", uid = ${process.getuid()}, gid = ${process.getgid()} }
ttrpc = { address = "${directory}/ttrpc.sock", uid = ${process.getuid()}, gid = ${process.getgid()} }
[plugins."io.containerd.grpc.v1.cri".cni]
conf_dir = "${directory}/cni"
[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example".auth]
password = "${REGISTRY_PASSWORD}"
${handlers.map(runtime).join('')}
`,
  );
  const daemon = startProcess(t, 'containerd', ['--config', config]);
  await eventually(() => daemon.stderr.includes('successfully booted'), {
    explain: () => daemon.stderr,
  });
  return { ...daemon, socket };
}
