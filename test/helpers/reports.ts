import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { REPORTS_PATH } from '../../src/report/format.js';
import { CRDS } from './chart-crds.js';
import { CHART_DIRECTORY } from './chart.js';
import { eventually } from './wait.js';

export const reportCrd = (): any =>
  load(fs.readFileSync(path.join(CHART_DIRECTORY, 'report-crd.yaml'), 'utf8'));

/** Installs the chart's CRD, with no need of Helm, and waits until it is served. */
export async function installReportCrd({ api }) {
  const crd = reportCrd();
  await api.apply(`${CRDS}/${crd.metadata.name}?fieldManager=test`, crd);
  await eventually(() => api.get(REPORTS_PATH));
}
