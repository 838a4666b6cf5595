import { findOrInstall } from '../../scripts/tools.js';

export { findTools, NODE_24 } from '../../scripts/tools.js';

export const KUBERNETES = '1.34.3';

export const CONTROL_PLANE = {
  name: 'control-plane',
  programs: ['etcd', 'kube-apiserver'],
  packages: ['etcd', `kubernetes-server=${KUBERNETES}`],
};

export const KUBECTL = {
  name: 'kubectl',
  programs: ['kubectl'],
  // One on the PATH may be a wrapper, or of another version than the server.
  cacheOnly: true,
  packages: [`kubernetes-client=${KUBERNETES}`],
};

/** These come in the same package. */
export const SCHEDULING = {
  ...CONTROL_PLANE,
  programs: ['kube-scheduler', 'kube-controller-manager'],
};

export const HELM = { name: 'helm', programs: ['helm'], packages: ['kubernetes-helm'] };

export function howToGet({ programs }) {
  return (
    `${programs.join(' and ')} not found. Put them on PATH, name their directory in ` +
    'KUBEBUILDER_ASSETS, or install micromamba, mamba or conda and run this again.'
  );
}

/** Finds or installs the programs. In CI it is an error to be without them. */
export function ensureTools(tools) {
  const found = findOrInstall(tools);
  if (!found && process.env.CI === 'true') throw new Error(howToGet(tools));
  return found;
}
