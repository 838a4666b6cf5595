import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { PROJECT } from './paths.js';
import { findTools, HELM, howToGet, KUBERNETES } from './tools.js';

export const CHART = { available: findTools(HELM), advice: howToGet(HELM) };

export const shippedManifest = () =>
  fs.readFileSync(path.join(PROJECT, 'daemonset/hostcaps.yaml'), 'utf8');

export function renderChart(values = {}, kubeVersion = KUBERNETES) {
  const args = [
    'template',
    'hostcaps',
    path.join(PROJECT, 'daemonset/chart'),
    '--namespace',
    'kube-system',
    '--kube-version',
    kubeVersion,
    '--values',
    '-',
  ];
  return execFileSync(CHART.available.helm, args, {
    input: JSON.stringify(values),
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

export function findObject(manifest, kind) {
  return loadAll(manifest).find((object) => object?.kind === kind);
}
