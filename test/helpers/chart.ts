import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { PROJECT, temporaryDirectory } from './paths.js';
import { startProcess } from './processes.js';
import { findTools, HELM, howToGet, KUBERNETES } from './tools.js';

export const CHART = { available: findTools(HELM), advice: howToGet(HELM) };

export const shippedManifest = () =>
  fs.readFileSync(path.join(PROJECT, 'daemonset/hostcaps.yaml'), 'utf8');

export const CHART_DIRECTORY = path.join(PROJECT, 'daemonset/chart');

/** Hooks are left out by default, since only Helm runs them. */
export function renderChart(values = {}, kubeVersion = KUBERNETES, flags = ['--no-hooks']) {
  const args = [
    'template',
    'hostcaps',
    CHART_DIRECTORY,
    '--namespace',
    'kube-system',
    '--kube-version',
    kubeVersion,
    '--values',
    '-',
    ...flags,
  ];
  return execFileSync(CHART.available.helm, args, {
    input: typeof values === 'string' ? values : JSON.stringify(values),
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

/** The real Helm, by default with the release `hostcaps` in kube-system. No node is there to run a hook. */
export function helmOn(kubeconfig: () => string) {
  async function run(t, ...args) {
    const flags = ['--namespace', 'kube-system', '--kubeconfig', kubeconfig()];
    const env = { HOME: temporaryDirectory(t) };
    const helm = startProcess(t, CHART.available.helm, [...flags, ...args], { env });
    const { code, stdout, stderr } = await helm.exited;
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }
  function upgrade(t, values, ...flags) {
    const file = path.join(temporaryDirectory(t), 'values.json');
    fs.writeFileSync(file, JSON.stringify(values));
    const release = ['hostcaps', CHART_DIRECTORY, '--values', file];
    return run(t, 'upgrade', '--install', '--no-hooks', ...release, ...flags);
  }
  return { run, upgrade };
}

export function findObject(manifest, kind) {
  return loadAll(manifest).find((object) => object?.kind === kind);
}
