// What the status says of the agent itself, for commands that read the fleet.
import type { Config } from '../config/config.js';
import type { Status } from './status.js';

/** Each is undefined where the caller cannot tell, or cannot speak for the agent. */
export interface AgentState {
  isInPod?: boolean;
  /** The server does not let the agent update its report. */
  isReportStale?: boolean;
}

export function wasReporting({ report }: Status): boolean {
  return report === 'on' || report === 'stale';
}

/**
 * Neither a command nor a pod adds a mark unless the Node changes anyway, so that an upgrade of the
 * chart writes nothing.
 */
export function agentMarks(
  stored: Status,
  config: Config,
  { isInPod, isReportStale = stored.report === 'stale' }: AgentState,
  hasChanges: boolean,
): Pick<Status, 'runsIn' | 'report'> {
  const runsIn = isInPod && hasChanges ? 'pod' : stored.runsIn;
  const mayAdd = hasChanges || isInPod === false || isReportStale;
  const isMarked = stored.report !== undefined || (config.report && mayAdd);
  const whileOn = isReportStale ? 'stale' : 'on';
  const report = config.report ? whileOn : 'off';
  return {
    runsIn: isInPod === false ? undefined : runsIn,
    report: isMarked && !config.isEmpty ? report : stored.report,
  };
}
