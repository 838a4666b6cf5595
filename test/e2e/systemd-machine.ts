import fs from 'node:fs';
import path from 'node:path';
import { createHostTree } from '../helpers/host-tree.js';
import { kubeletCertificate } from '../helpers/identities.js';
import { PROJECT } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { eventually } from '../helpers/wait.js';
import { requireSandbox, sh } from './tools.js';

const NAMESPACES = ['--mount', '--pid', '--cgroup', '--uts', '--ipc'];
const EMPTY_TARGETS = ['sysinit', 'basic', 'sockets', 'shutdown', 'timers', 'network-online'];

const unit = (name, text) => [`etc/systemd/system/${name}`, text];

function baseFiles() {
  return {
    ...Object.fromEntries([
      ...EMPTY_TARGETS.map((name) => unit(`${name}.target`, '[Unit]\nDefaultDependencies=no\n')),
      ...['systemd-journald.service', 'systemd-journald.socket'].map((name) =>
        unit(name, fs.readFileSync(`/usr/lib/systemd/system/${name}`)),
      ),
      unit('multi-user.target', '[Unit]\nWants=systemd-journald.service\n'),
    ]),
    'etc/os-release': 'ID=metal-os\nVERSION_ID=7\n',
    'etc/machine-id': `${'1'.repeat(32)}\n`,
    'etc/passwd': 'root:x:0:0::/root:/bin/sh\n',
    'etc/group': 'root:x:0:\n',
  };
}

/** Real systemd on a private root with these files and no Node.js. Its local/ is /usr/local. */
export async function bootMachine(t, files) {
  requireSandbox();
  const { root, write } = createHostTree(t, files, baseFiles());
  const script = path.join(PROJECT, 'test/e2e/boot-systemd.sh');
  const boot = startProcess(t, 'unshare', [...NAMESPACES, '--fork', '--kill-child', script, root]);
  const pid = await eventually(() =>
    fs.readFileSync(`/proc/${boot.pid}/task/${boot.pid}/children`, 'utf8').trim(),
  );
  const inside = (...command) =>
    sh('nsenter', ['--target', pid, ...NAMESPACES, ...command], {
      env: { PATH: '/usr/local/bin:/usr/sbin:/usr/bin' },
    });
  const systemctl = (...args) => inside('systemctl', ...args);
  const show = async (name, property) =>
    (await systemctl('show', '--value', '-p', property, name)).trim();
  await eventually(
    async () => (await show('systemd-journald.service', 'ActiveState')) === 'active',
    { explain: () => boot.stderr },
  );
  const journal = () => inside('journalctl', '--no-pager', '-n', '40');
  return { root, write, inside, systemctl, show, journal };
}

/** The text of a kubelet's kubeconfig that names no other file. */
export function selfContainedKubeconfig(cluster, name) {
  const { certFile, keyFile } = kubeletCertificate(cluster, name);
  const data = (file) => fs.readFileSync(file, 'base64');
  const user = { 'client-certificate-data': data(certFile), 'client-key-data': data(keyFile) };
  const file = cluster.kubeconfig(`whole-${name}`, user, {
    'certificate-authority': undefined,
    'certificate-authority-data': data(cluster.authority.certFile),
  });
  return fs.readFileSync(file, 'utf8');
}
