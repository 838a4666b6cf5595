// Decides whether a stored report is still true, and drafts the next one.
import { isDeepStrictEqual } from 'node:util';
import type { NetworkFacts } from '../probes/network/network.js';
import type { PciFacts } from '../probes/pci.js';
import type { HostFacts, Reading } from '../probes/reading.js';
import type { ServiceFacts } from '../probes/services.js';
import type { StorageFacts } from '../probes/storage/storage.js';
import { assemble, observe, pastOf, type Past, type ReportInput } from './build.js';
import { isMajor, traitsOf } from './differences.js';
import {
  factsOfReport,
  historyOf,
  LOSS_LABEL,
  problemOfReport,
  type HostReport,
} from './format.js';
import type { HostChange } from './history.js';
import { isPassingDevice, isPassingDisk, isPassingLink, isPassingService } from './passing.js';
import { shareable } from './shareable.js';

/** Three reasons for a write. Any other is the name of a source whose facts or state differ. */
export const [NO_REPORT, MAJOR_CHANGE, EDITED] = ['no report', 'major change', 'edited'];

const MAX_NEWS = 50;

export type HostNow = Omit<ReportInput, 'earlier' | 'time'>;

export interface Draft {
  report: HostReport;
  /** None if the stored report is as good. */
  reasons: string[];
  past: Past;
}

/** Remembers a host's past between writes. */
export class Drafter {
  #past = pastOf(undefined);
  #hasStoredPast = false;
  #news: HostChange[] = [];

  /** Notes major changes when they are seen. A lesser one counts only if it lasts until a write. */
  draft(host: HostNow, stored: HostReport | undefined, time: number): Draft {
    const usable = stored && !problemOfReport(stored, host.node.uid) ? stored : undefined;
    if (usable && !this.#hasStoredPast) [this.#past, this.#hasStoredPast] = [pastOf(usable), true];

    const facts = shareable(host.facts, host.reads ?? []);
    const traits = traitsOf(facts);
    const major = observe(
      this.#past,
      new Map([...traits].filter(([fact]) => isMajor({ fact }))),
      time,
    );
    this.#past = major.past;
    this.#news = [...this.#news, ...major.changes].slice(0, MAX_NEWS);

    const { past } = observe(this.#past, traits, time);
    const report = assemble({ ...host, facts, time }, past);
    return { report, past, reasons: usable ? reasonsToReplace(usable, report) : [NO_REPORT] };
  }

  noteWritten({ past }: Draft): void {
    [this.#past, this.#hasStoredPast] = [past, true];
  }

  get hasNews(): boolean {
    return this.#news.length > 0;
  }

  /** The major changes since the last call. */
  takeNews(): HostChange[] {
    return this.#news.splice(0);
  }
}

function reasonsToReplace(stored: HostReport, next: HostReport): string[] {
  const [before, after] = [factsOfReport(stored), factsOfReport(next)];
  const sources = [...after.keys()].filter(
    (source) => !isDeepStrictEqual(lasting(before, source), lasting(after, source)),
  );
  const majorOf = (report: HostReport) => [
    historyOf(report).filter(isMajor),
    report.metadata.labels?.[LOSS_LABEL],
  ];
  if (!isDeepStrictEqual(majorOf(stored), majorOf(next))) return [MAJOR_CHANGE, ...sources];
  // The summary follows from the rest.
  const isEdited = Object.entries(next.spec.summary).some(
    ([column, value]) => Reflect.get(Object(stored.spec.summary) as object, column) !== value,
  );
  return sources.length === 0 && isEdited ? [EDITED] : sources;
}

/** Each source's facts without what comes and goes. That is stored as it was at the last write. */
const WITHOUT_PASSING: Record<string, (facts: never) => object> = {
  pci: ({ devices, lost }: PciFacts) => ({
    lost,
    own: devices?.filter((device) => !isPassingDevice(device)),
    // Which kinds there are changes seldom, and labels depend on it.
    kinds: new Set(devices?.map(({ vendor, device }) => `${vendor}:${device}`)),
  }),
  storage: (facts: StorageFacts) => ({
    ...facts,
    disks: facts.disks?.filter((disk) => !isPassingDisk(disk)),
  }),
  network: (facts: NetworkFacts) => ({
    ...facts,
    links: facts.links?.filter((link, index) => index === 0 || !isPassingLink(link)),
    // A bridge is up, and has a speed, while it has a pod.
    virtualLinks: facts.virtualLinks?.map((link) =>
      link.kind === 'bridge' && link.members?.length === 0 ? link.name : link,
    ),
  }),
  services: ({ running }: ServiceFacts) => ({
    running: running?.filter((name) => !isPassingService(name)),
  }),
};

/** An error's text is left out, since it can differ at each try. */
function lasting(facts: HostFacts, source: string): Pick<Reading, 'facts'> & { state?: string } {
  const { state, facts: known } = facts.get(source) ?? {};
  return { state, facts: known && (WITHOUT_PASSING[source]?.(known as never) ?? known) };
}
