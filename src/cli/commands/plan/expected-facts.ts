// The readings that a Node's agent would have under a config, as far as its report tells.
import type { Config } from '../../../config/config.js';
import type { Source } from '../../../model/source.js';
import type { Status } from '../../../plan/status.js';
import { probesToRead } from '../../../plan/probing.js';
import type { Probe } from '../../../probes/probe.js';
import { unavailable, type HostFacts, type Reading } from '../../../probes/reading.js';
import { factsOfReport, type HostReport } from '../../../report/format.js';
import type { Scenario } from './scenario.js';

export type PodChanges = Pick<Scenario, 'outdated' | 'asksCloud'>;

const NO_REPORT = unavailable('there is no report');
const LACKS_A_PROBE = unavailable('it needs a probe that is off');

export class ExpectedFacts {
  readonly #report: HostReport | undefined;
  readonly #reported: HostFacts | undefined;
  readonly #status: Status;
  readonly #pod: PodChanges;

  constructor(report: HostReport | undefined, status: Status, pod: PodChanges) {
    this.#report = report;
    this.#reported = report && factsOfReport(report);
    this.#status = status;
    this.#pod = pod;
  }

  /** `off` has the probes that the agent would not read. */
  under(config: Config, objects: HostFacts, off: readonly string[]): HostFacts {
    const facts = new Map(objects);
    for (const { probe } of probesToRead(config, objects))
      facts.set(probe.name, this.#readingOf(probe, off));
    return facts;
  }

  /** Whether the agent itself would find the probe in this state, rather than the report lacking it. */
  isAsOnHost({ name, state, error }: Source): boolean {
    if (error === LACKS_A_PROBE.error) return true;
    return (
      error === this.#reported?.get(name)?.error &&
      this.#stateOf(name) === state &&
      // The status also knows of facts that did not fit in the report.
      (this.#status.states.get(name) ?? state) === state
    );
  }

  #readingOf({ name, needs = [] }: Probe, off: readonly string[]): Reading {
    if (needs.some((need) => off.includes(need))) return LACKS_A_PROBE;
    const reading = this.#reported?.get(name) ?? NO_REPORT;
    const wasOff = needs.find((need) => this.#status.states.get(need) === 'disabled');
    if (wasOff && reading.state !== 'ok')
      return unavailable(`it needs ${wasOff}, which is off today`);
    const isLifted = name === 'cloud' && this.#pod.asksCloud && reading.state === 'disabled';
    const value = isLifted ? 'cloud' : this.#pod.outdated.get(name);
    return value ? unavailable(`the value ${value} changes what it finds`) : reading;
  }

  #stateOf(name: string): string | undefined {
    return this.#report?.spec.sources[name]?.split(':', 1)[0];
  }
}
