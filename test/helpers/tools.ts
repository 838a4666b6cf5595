import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findOnPath, PROJECT } from './paths.js';

const CACHE = path.join(PROJECT, '.cache/tools');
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

/** Each program's path, or undefined if any is missing. */
export function findTools({ name, programs, cacheOnly = false }) {
  const directories = [process.env.KUBEBUILDER_ASSETS, path.join(CACHE, name, 'bin')];
  const [assets, cached] = directories.map((directory) => (program) => {
    const file = directory && path.join(directory, program);
    return file && fs.existsSync(file) ? file : undefined;
  });
  const found = programs.map((program) => [
    program,
    cacheOnly ? cached(program) : (assets(program) ?? findOnPath(program) ?? cached(program)),
  ]);
  return found.every(([, file]) => file) ? Object.fromEntries(found) : undefined;
}

/** Finds the programs, or else installs them from conda-forge into the project's cache. */
export function ensureTools(tools) {
  const installer = ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);
  if (!findTools(tools) && installer) {
    console.error(`Installing ${tools.packages.join(', ')} from conda-forge into .cache/tools`);
    const prefix = path.join(CACHE, tools.name);
    fs.rmSync(prefix, { recursive: true, force: true });
    const args = [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
    ];
    spawnSync(installer, [...args, ...tools.packages], { stdio: ['ignore', 2, 2] });
  }
  const found = findTools(tools);
  if (!found && process.env.CI === 'true') throw new Error(howToGet(tools));
  return found;
}
