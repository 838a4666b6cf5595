import { isStale } from '../kube/api-error.js';
import type { NodeMirror } from '../kube/node-mirror.js';
import type { NodeView } from '../kube/node-view.js';
import { FIELD_MANAGER } from '../labels/keys.js';
import type { Plan } from '../labels/plan.js';
import type { Log } from './log.js';
import { NodeWriter } from './node-writer.js';
import { Reporter, type Outcome } from './reporter.js';
import type { Sources } from './sources.js';
import { sleep } from './time.js';
import { WriteLimit } from './write-limit.js';

const MAX_STALE_WRITES = 10;
const INTERVALS_BETWEEN_REFUSED_TRIES = 10;
/** Two agents answer each other at once, so overwriting one counts as this many writes. */
const RIVAL_COST = 10;

export class NodeMissingError extends Error {
  constructor(name: string) {
    super(`the Node ${name} is not registered`);
  }
}

export interface ReconcilerParts {
  mirror: NodeMirror;
  sources: Sources;
  log: Log;
}

/** Makes the Node match the latest readings. */
export class Reconciler {
  readonly reporter: Reporter;
  readonly #parts: ReconcilerParts;
  readonly #writer: NodeWriter;
  readonly #limit = new WriteLimit();
  #leaving: Plan['leaving'] | undefined;
  #lastWritten: NodeView | undefined;

  constructor(parts: ReconcilerParts) {
    const { mirror, log } = parts;
    this.#parts = parts;
    this.#writer = new NodeWriter(mirror.client);
    this.reporter = new Reporter(mirror.client, log);
  }

  async reconcile(): Promise<Outcome> {
    for (let staleWrites = 0; ;) {
      try {
        const outcome = await this.#attempt();
        if (outcome) return outcome;
        await sleep(this.#limit.delay);
      } catch (error) {
        if (!isStale(error) || ++staleWrites >= MAX_STALE_WRITES) throw error;
        await this.#parts.mirror.read();
      }
    }
  }

  /** Undefined when a write has to wait for the limit. */
  async #attempt(): Promise<Outcome | undefined> {
    const { mirror, sources, log } = this.#parts;
    if (mirror.node) sources.observe(mirror.node);
    sources.startDue();
    await sources.settled();

    const { node } = mirror;
    if (!node) throw new NodeMissingError(mirror.client.name);
    const { allowRestricted, removalGrace, interval } = sources.config;
    this.#writer.forgetRefusalsOlderThan(interval * INTERVALS_BETWEEN_REFUSED_TRIES);
    const input = {
      node,
      sources: sources.list(),
      allowRestricted,
      removalGrace,
      leaving: this.#leaving,
    };
    const wanted = this.#writer.plan(input);
    this.#leaving = wanted.leaving;
    for (const { source, since } of wanted.leaving.values())
      sources.readAgainBy(source, since + removalGrace);

    if (wanted.write) {
      if (this.#limit.delay > 0) return undefined;
      const hasRival =
        this.#lastWritten !== undefined && wasRewrittenByAgent(this.#lastWritten, node);
      if (hasRival) log('warn', 'another hostcaps agent is writing this Node', { node: node.name });
      this.#limit.spend(hasRival ? RIVAL_COST : 1);
      // A write whose reply is lost must not look like a rival's.
      this.#lastWritten = undefined;
    }
    const [plan, after] = await this.#writer.write(input, wanted);
    if (after !== node) {
      this.#lastWritten = after;
      mirror.update({ node: after, resourceVersion: after.resourceVersion });
    }
    const outcome = {
      before: node,
      after,
      sources: input.sources,
      plan,
      refusals: this.#writer.refusals,
    };
    this.reporter.report(outcome);
    return outcome;
  }
}

/** Any other writer takes a field over when it changes the value. */
function wasRewrittenByAgent(written: NodeView, node: NodeView): boolean {
  const differs = ([key, value]: [string, string]) =>
    node.managers.get(key)?.includes(FIELD_MANAGER) && written.labels.get(key) !== value;
  return (
    written.uid === node.uid &&
    ((node.statusIsApplied && node.status !== written.status) || [...node.labels].some(differs))
  );
}
