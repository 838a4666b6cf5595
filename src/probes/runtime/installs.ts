import type { HostFiles } from '../../host/files.js';

/** Where one platform keeps its runtime. */
export interface Install {
  /** As CRI names it. */
  runtime: 'containerd' | 'cri-o' | 'docker';
  socket: string;
  config?: string;
  /** Directories that the platform adds to the daemon's PATH. */
  bin?: string[];
  /** The systemd unit that has to restart before a changed config counts. */
  service?: string;
  /** Handlers that the platform configures whether or not they are installed. */
  alwaysListed?: string[];
  /** These show the platform to a pod, which sees neither the socket nor /var. */
  versionMark?: string;
  unit?: string;
}

const STOCK_SOCKET = '/run/containerd/containerd.sock';
const RANCHER_SOCKET = '/run/k3s/containerd/containerd.sock';

/** These bring their own containerd, which wins over any other on the host, such as Docker's. */
const DISTRIBUTIONS: Install[] = [
  {
    runtime: 'containerd',
    socket: RANCHER_SOCKET,
    config: '/var/lib/rancher/k3s/agent/etc/containerd/config.toml',
    bin: ['/var/lib/rancher/k3s/data/current/bin'],
    // RKE2 has the same build of containerd, and so the same mark.
    versionMark: '-k3s',
  },
  {
    runtime: 'containerd',
    socket: RANCHER_SOCKET,
    config: '/var/lib/rancher/rke2/agent/etc/containerd/config.toml',
    bin: ['/var/lib/rancher/rke2/bin'],
  },
  {
    runtime: 'containerd',
    socket: '/run/k0s/containerd.sock',
    config: '/etc/k0s/containerd.toml',
    bin: ['/var/lib/k0s/bin'],
  },
  {
    runtime: 'containerd',
    socket: '/var/snap/microk8s/common/run/containerd.sock',
    config: '/var/snap/microk8s/current/args/containerd.toml',
    bin: ['/snap/microk8s/current/bin', '/snap/kata-containers/current/usr/bin'],
    alwaysListed: ['kata', 'nvidia-container-runtime'],
    unit: '/etc/systemd/system/snap.microk8s.daemon-containerd.service',
  },
  // Talos
  { runtime: 'containerd', socket: STOCK_SOCKET, config: '/etc/cri/containerd.toml' },
];

/** containerd is last because Docker installs it beside the others. */
const PACKAGES: Install[] = [
  { runtime: 'cri-o', socket: '/run/crio/crio.sock', config: '/etc/crio' },
  { runtime: 'docker', socket: '/run/cri-dockerd.sock' },
  {
    runtime: 'containerd',
    socket: STOCK_SOCKET,
    config: '/etc/containerd/config.toml',
    service: 'containerd.service',
  },
];

/** The install that the kubelet most likely uses. */
export function findInstall(
  files: HostFiles,
  { runtime, version }: { runtime: string | undefined; version: string | undefined },
  socket: string | undefined,
) {
  const has = (file: string | undefined) => file !== undefined && isPresent(files, file);
  const fits = (install: Install) => install.runtime === (runtime ?? install.runtime);
  const [distributions, packages] = [DISTRIBUTIONS.filter(fits), PACKAGES.filter(fits)];
  const named = (install: Install) => socket?.endsWith(install.socket) && has(install.config);
  return (
    [...distributions, ...packages].find(named) ??
    distributions.find((install) => has(install.config)) ??
    distributions.find((install) => install.socket !== STOCK_SOCKET && has(install.socket)) ??
    distributions.find(({ versionMark }) => versionMark && version?.includes(versionMark)) ??
    packages.find((install) => has(install.socket)) ??
    distributions.find((install) => has(install.unit)) ??
    packages.find((install) => has(install.config))
  );
}

/** A path behind a directory that we may not enter belongs to something that is installed. */
function isPresent(files: HostFiles, file: string): boolean {
  try {
    return files.exists(file);
  } catch {
    return true;
  }
}
