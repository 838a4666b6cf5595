import { reportProblem } from '../../../agent/reports/writer.js';
import { ApiError } from '../../../kube/api-error.js';
import type { Fleet } from '../../../kube/fleet.js';
import type { NodeView } from '../../../kube/node-view.js';
import { ReportMirror } from '../../../kube/report-mirror.js';
import { DOMAIN } from '../../../model/keys.js';
import { buildReport } from '../../../report/build.js';
import type { Check } from './check.js';
import { lackingRights } from './rights.js';

const VERBS = ['list', 'watch', 'create', 'update', 'delete'];
const REMEDY =
  'install the chart or the manifest of this release, or for kubelet credentials apply systemd/reports.yaml; or set report: false. No label depends on it';

/** Tries a write that stores nothing, which also asks the admission policy. */
export async function checkReport(fleet: Fleet, node: NodeView): Promise<Check> {
  const name = 'report';
  const mirror = new ReportMirror(fleet.connection, node.name);
  const rights = Object.fromEntries(
    VERBS.map((verb) => [verb, { group: DOMAIN, resource: 'hostreports', name: node.name, verb }]),
  );
  try {
    const lacking = await lackingRights(fleet, rights);
    if (lacking.length > 0) throw new Error(`cannot ${lacking.join(', ')} hostreports.${DOMAIN}`);
    await mirror.read();
    await mirror
      .write(buildReport({ node, facts: new Map(), time: Date.now() }), { dryRun: true })
      .catch((error) => {
        // The agent has just written it.
        if (!(error instanceof ApiError && error.status === 409)) throw error;
      });
    const detail = `the HostReport ${node.name} can be ${mirror.report ? 'updated' : 'created'}`;
    return { name, result: 'ok', detail };
  } catch (error) {
    return { name, result: 'warn', detail: reportProblem(error), remedy: REMEDY };
  }
}
