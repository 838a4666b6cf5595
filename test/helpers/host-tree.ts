import fs from 'node:fs';
import path from 'node:path';
import { cpuFiles } from './hardware.js';
import { temporaryDirectory } from './paths.js';

export const FULL_ID_MAP = '         0          0 4294967295\n';
export const ROOTLESS_ID_MAP =
  '         0       1000          1\n         1     100000      65536\n';

export const link = (target) => ({ linkTarget: target });

/** A bare-metal host with no container runtime. */
export const PLAIN_HOST = {
  'proc/sys/kernel/arch': 'x86_64\n',
  'proc/sys/kernel/osrelease': '6.12.38+deb13-amd64\n',
  'proc/sys/user/max_user_namespaces': '63000\n',
  'proc/self/uid_map': FULL_ID_MAP,
  'etc/os-release': 'ID=ubuntu\nVERSION_ID="24.04"\n',
  'sys/class/dmi/id/sys_vendor': 'Dell Inc.\n',
  ...cpuFiles(),
};

/** A version 2 containerd config with these handlers, each on the runc shim. */
export function containerdConfig(...handlers) {
  const table = (name) =>
    `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.${name}]\nruntime_type = "io.containerd.runc.v2"\n`;
  return `version = 2\n${handlers.map(table).join('')}`;
}

/** A host root made of the given files. `write` changes them; null removes one. */
export function createHostTree(t, files = {}, base = PLAIN_HOST) {
  const root = temporaryDirectory(t);
  const write = (changes) => {
    for (const [name, content] of Object.entries<any>(changes)) {
      const file = path.join(root, name);
      if (content === null) {
        fs.rmSync(file, { recursive: true, force: true });
        continue;
      }
      fs.mkdirSync(path.dirname(file), { recursive: true });
      // Renamed into place, so that a running agent never reads half a file.
      if (content.linkTarget) fs.symlinkSync(content.linkTarget, `${file}~`);
      else fs.writeFileSync(`${file}~`, content);
      fs.renameSync(`${file}~`, file);
    }
  };
  write(base);
  write(files);
  return { root, write };
}
