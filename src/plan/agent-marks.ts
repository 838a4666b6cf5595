// What the status says of the agent itself, for commands that read the fleet.
import type { Config } from '../config/config.js';
import type { Status } from './status.js';

/**
 * `isInPod` is undefined for a command that cannot speak for the agent. Neither it nor a pod adds a
 * mark unless the Node changes anyway, so that an upgrade of the chart writes nothing.
 */
export function agentMarks(
  stored: Status,
  config: Config,
  isInPod: boolean | undefined,
  hasChanges: boolean,
): Pick<Status, 'runsIn' | 'report'> {
  const runsIn = isInPod && hasChanges ? 'pod' : stored.runsIn;
  const mayAdd = hasChanges || isInPod === false;
  const isMarked = stored.report !== undefined || (config.report && mayAdd);
  const report = config.report ? 'on' : 'off';
  return {
    runsIn: isInPod === false ? undefined : runsIn,
    report: isMarked && !config.isEmpty ? report : stored.report,
  };
}
