import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { CHART_DIRECTORY } from './chart.js';
import { eventually } from './wait.js';

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const NFD_API = '/apis/nfd.k8s-sigs.io/v1alpha1';

export const nfdCrds = (): any[] =>
  loadAll(fs.readFileSync(path.join(CHART_DIRECTORY, 'nfd-crds.yaml'), 'utf8'));

/** Installs the chart's two CRDs, with no need of Helm, and waits until they are served. */
export async function installNfdCrds({ api }) {
  for (const crd of nfdCrds()) {
    await api.apply(`${CRDS}/${crd.metadata.name}?fieldManager=test`, crd);
    await eventually(() => api.get(`${NFD_API}/${crd.spec.names.plural}`));
  }
}

/** The path to which a NodeFeatureRule or a NodeFeature is posted. */
export const collectionOf = ({ kind, metadata }) =>
  kind === 'NodeFeature'
    ? `${NFD_API}/namespaces/${metadata.namespace ?? 'default'}/nodefeatures`
    : `${NFD_API}/nodefeaturerules`;
