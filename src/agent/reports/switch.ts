import type { Connection } from '../../kube/connection.js';
import { wasReporting } from '../../plan/agent-marks.js';
import { parseStatus } from '../../plan/status.js';
import type { Outcome } from '../node-writer.js';
import type { ReconcilerParts } from '../reconciler.js';
import type { ReportKeeper } from './keeper.js';

/** Keeps the report while the config asks for it, and removes it after. That code loads only then. */
export class ReportSwitch {
  /** Called when `isStale` changes. */
  onChange: (() => void) | undefined;
  readonly #parts: ReconcilerParts & { connection: Connection };
  #keeper: ReportKeeper | undefined;
  #mayExist: boolean;
  #isStale: boolean | undefined;
  #removal: Promise<void> | undefined;

  /** Make it before the first write, while the Node still says whether reports were on. */
  constructor(parts: ReconcilerParts & { connection: Connection }) {
    this.#parts = parts;
    this.#mayExist = wasReporting(parseStatus(parts.mirror.node?.status));
  }

  /** Whether the Node must warn readers off its report. Undefined until the agent has tried it. */
  get isStale(): boolean | undefined {
    return this.#isStale;
  }

  /** Call it once the Node is true. It waits for no request. */
  async follow({ node, plan }: Outcome): Promise<void> {
    const { scheduler, log } = this.#parts;
    const { config } = scheduler;
    // Rules that still have to run come first, and need the memory.
    if (plan.isPaused || config.isEmpty || !plan.isComplete) return this.hold();
    scheduler.readForReport(config.report);
    if (!config.report) {
      if (this.#mayExist) this.#removal = this.#remove(this.#keeper);
      [this.#keeper, this.#mayExist, this.#isStale] = [undefined, false, undefined];
      return;
    }
    if (!this.#keeper) {
      const { ReportKeeper } = await import('./keeper.js');
      this.#keeper = new ReportKeeper(await this.#newWriter(), log, (isStale) => {
        if (isStale === this.#isStale) return;
        this.#isStale = isStale;
        this.onChange?.();
      });
      this.#mayExist = true;
    }
    const facts = scheduler.factsForReport;
    this.#keeper.take(
      facts && { node, facts, config, pools: plan.pools, options: scheduler.options },
    );
  }

  /** The Node is paused, missing or another machine's, or could not be written. */
  hold(): void {
    this.#keeper?.take(undefined);
  }

  async #remove(keeper: ReportKeeper | undefined): Promise<void> {
    await Promise.all([keeper?.stop(), this.#removal]);
    await (await this.#newWriter()).remove();
  }

  async #newWriter() {
    const { connection, mirror, log } = this.#parts;
    return new (await import('./writer.js')).ReportWriter(
      connection,
      mirror.client,
      log,
      this.#mayExist,
    );
  }
}
