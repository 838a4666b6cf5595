import type { Config } from '../config/config.js';
import { now, sleep } from '../host/clock.js';
import type { NodeMirror } from '../kube/node-mirror.js';
import type { NodeView } from '../kube/node-view.js';
import type { Log } from '../model/log.js';
import type { MachineIds } from '../model/node.js';
import { evaluate, type Plan } from '../plan/evaluate.js';
import { areSameReadings, type HostFacts } from '../probes/reading.js';
import { MS_BETWEEN_SEARCHES } from './blame.js';
import { GraceTimer } from './grace.js';
import { collectSoonerIfLarge } from './heap.js';
import { NodeWriter, type Outcome, type ServerLimits } from './node-writer.js';
import { requireOwnNode } from './own-node.js';
import { RefusalTimer } from './refusals.js';
import type { Scheduler } from './scheduler.js';
import { WriteLimit } from './write-limit.js';

/** About a tenth of a second of work. Rules that need more wait for the next turn of the loop. */
const RULE_STEPS_FOR_EACH_TURN = 500_000;

export interface ReconcilerParts {
  mirror: NodeMirror;
  scheduler: Scheduler;
  log: Log;
}

interface Inputs {
  facts: HostFacts;
  config: Config;
  nodeRevision: number;
  isReportStale: boolean | undefined;
}

/** Makes the Node match the latest readings, and knows when that must be done again. */
export class Reconciler {
  readonly #parts: ReconcilerParts;
  readonly #writer: NodeWriter;
  readonly #limit: WriteLimit;
  readonly #grace = new GraceTimer();
  readonly #refusalTimer = new RefusalTimer();
  /** The last plan showed that the Node's pools need more of the host. */
  #lacksReadings = false;
  #isReportStale: boolean | undefined;
  #machineIds: MachineIds | undefined;
  #last: { plan: Plan; inputs: Inputs } | undefined;
  /** From the last plan that the server took. One that it refused may rest on a label that never came. */
  #taken: Plan['memory'] | undefined;
  /** The last outcome, if it left nothing to write and nothing to wait for. */
  #atRest: Outcome | undefined;

  constructor(parts: ReconcilerParts) {
    this.#parts = parts;
    this.#writer = new NodeWriter(parts.mirror, parts.log);
    this.#limit = new WriteLimit(parts.log);
  }

  /** After a reconcile that succeeded. */
  get nextDue(): number {
    if (this.#last?.plan.isComplete === false) return 0;
    return Math.min(this.#parts.scheduler.nextDue, this.#refusalTimer.dueAt);
  }

  async reconcile(isReportStale?: boolean): Promise<Outcome> {
    this.#isReportStale = isReportStale;
    await this.#readHost();
    // Planning is half of an idle agent's work, and the same inputs give the same plan.
    if (this.#atRest && this.#last && areSame(this.#last.inputs, this.#inputs()))
      return this.#atRest;
    this.#atRest = undefined;
    await collectSoonerIfLarge();

    const { refusals, blamer } = this.#writer;
    if (this.#refusalTimer.hasRunOut()) this.#writer.forgetRefusals();
    const outcome = await this.#writer.update({
      plan: (node, server) => this.#plan(node, server),
      permit: (node, plan) => this.#permit(node, plan),
    });
    const { plan, hasWritten } = outcome;
    this.#taken = plan.memory;
    if (hasWritten) this.#limit.noteWritten(outcome.node, plan);
    this.#refusalTimer.follow(
      refusals.size > 0,
      this.#parts.scheduler.config.interval,
      blamer.isUnfinished ? MS_BETWEEN_SEARCHES : undefined,
    );
    const isWaiting = plan.leaving.size > 0 || refusals.size > 0 || !plan.isComplete;
    if (!hasWritten && !isWaiting) this.#atRest = outcome;
    return outcome;
  }

  async #readHost(): Promise<void> {
    const { mirror, scheduler } = this.#parts;
    if (mirror.node) scheduler.observe(mirror.node);
    scheduler.startDue();
    this.#machineIds ??= await scheduler.readMachineIds();
    await scheduler.settled();
  }

  #inputs(): Inputs {
    const { mirror, scheduler } = this.#parts;
    return {
      facts: scheduler.facts,
      config: scheduler.config,
      nodeRevision: mirror.revision,
      isReportStale: this.#isReportStale,
    };
  }

  #plan(node: NodeView, server: ServerLimits): Plan {
    const { scheduler } = this.#parts;
    if (this.#machineIds) requireOwnNode(this.#machineIds, node);
    const [inputs, { readAt }] = [this.#inputs(), scheduler];
    const { facts, config, isReportStale } = inputs;
    const plan = evaluate(facts, config, node, {
      memory: { ...this.#taken, ruleRuns: this.#last?.plan.memory.ruleRuns },
      ...server,
      graceOf: (id) => this.#grace.graceOf(id, config.removalGrace, readAt),
      isInPod: scheduler.isInPod,
      isReportStale,
      ruleSteps: RULE_STEPS_FOR_EACH_TURN,
    });
    this.#last = { plan, inputs };
    this.#lacksReadings = scheduler.follow(plan.pools);
    for (const time of this.#grace.track(plan.leaving.keys(), config.removalGrace, now()))
      scheduler.readAgainBy(time);
    return plan;
  }

  async #permit(node: NodeView, plan: Plan): Promise<boolean> {
    const { delay } = this.#limit;
    if (delay === 0 && !this.#lacksReadings) {
      this.#limit.spendOn(node, plan);
      return true;
    }
    if (delay > 0) await sleep(delay);
    await this.#readHost();
    return false;
  }
}

function areSame(a: Inputs, b: Inputs): boolean {
  return (
    a.config === b.config &&
    a.nodeRevision === b.nodeRevision &&
    a.isReportStale === b.isReportStale &&
    areSameReadings(a.facts, b.facts)
  );
}
