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

/** A Node's report on the real server. `writes` counts the agent's attempts, refused or not. */
export function reportOf({ cluster, name }) {
  const file = `${REPORTS_PATH}/${name}`;
  const get = () =>
    cluster.api
      .get(file)
      .catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
  const requests = () =>
    cluster
      .audit()
      .filter(({ objectRef, user }) => objectRef?.resource === 'hostreports' && isOf(user));
  const isOf = (user) =>
    user.username === `system:node:${name}` ||
    user.extra?.['authentication.kubernetes.io/node-name']?.[0] === name;
  return {
    path: file,
    get,
    requests,
    writes: () => requests().filter(({ verb }) => !['get', 'list', 'watch'].includes(verb)).length,
    /** Waits for a report that passes, and gives it. */
    until: (passes: (report: any) => unknown = () => true, timeout = 40_000) =>
      eventually(
        async () => {
          const report = await get();
          return report && passes(report) && report;
        },
        { timeout, explain: async () => JSON.stringify(await get()) },
      ),
  };
}
