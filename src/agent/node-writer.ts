import { isRefusal, isStale, isTooLarge, refusalIn, type ApiError } from '../kube/api-error.js';
import type { NodeMirror } from '../kube/node-mirror.js';
import type { NodeView } from '../kube/node-view.js';
import { isInSpec, isOwnEntry } from '../model/entries.js';
import type { Log } from '../model/log.js';
import type { History, Plan } from '../plan/evaluate.js';
import { MAX_ENTRY_BYTES, sizeOfEntries, STRETCH_FOR_VALUES } from '../plan/size.js';
import { Blamer, namedIn } from './blame.js';
import { editId } from './refusals.js';
import { Reporter, type Write } from './reporter.js';
import { editsOf, requestsFor, type WriteRequest } from './write-requests.js';

const MAX_STALE_WRITES = 10;
const MAX_UNEXPLAINED_REFUSALS = 1;

/** A search among more edits than this is long enough for the built-in labels to go first. */
const FEW_EDITS = 64;
/** How much of a Node that was too large is tried next. */
const SHRINK_FACTOR = 0.7;

/** What the writer has learnt that the server will not take. */
export type ServerLimits = Pick<History, 'isRefused' | 'maxBytes'>;

export interface Planner {
  plan(node: NodeView, server: ServerLimits): Plan;
  /** Asked before a plan is written. If it resolves to false, the plan is made again. */
  permit?(node: NodeView, plan: Plan): Promise<boolean>;
}

export interface Outcome {
  plan: Plan;
  /** The Node once the plan was written. */
  node: NodeView;
  hasWritten: boolean;
}

/** Plans and writes around what the API server refuses, so that one bad key costs one key. */
export class NodeWriter {
  /** The server's reason for each refused edit. It is not asked again until `forgetRefusals`. */
  readonly refusals = new Map<string, string>();
  readonly reporter: Reporter;
  readonly #mirror: NodeMirror;
  readonly blamer = new Blamer();
  #maxBytes = MAX_ENTRY_BYTES;
  #unexplained = 0;

  constructor(mirror: NodeMirror, log: Log) {
    this.#mirror = mirror;
    this.reporter = new Reporter(mirror.client, log);
  }

  forgetRefusals(): void {
    this.refusals.clear();
  }

  /** Plans again for as long as the Node changes under it or the server refuses something new. */
  async update(planner: Planner): Promise<Outcome> {
    let hasChangedSpec = false;
    for (let staleWrites = 0; ;) {
      const before = this.#mirror.requireNode();
      const plan = planner.plan(before, {
        isRefused: (change) => this.refusals.has(editId(change)),
        maxBytes: this.#maxBytes,
      });
      const requests = plan.isPaused
        ? []
        : requestsFor(this.#mirror.client, before, plan, this.refusals);
      if (requests.length > 0 && planner.permit && !(await planner.permit(before, plan))) continue;
      try {
        const node = await this.#send(requests, before, plan);
        if (!node) continue;
        // The status lists a new taint only once it is on the Node, which takes another plan.
        if (!hasChangedSpec && requests.length > 0 && plan.changes.some(({ id }) => isInSpec(id))) {
          hasChangedSpec = true;
          continue;
        }
        this.#unexplained = 0;
        this.blamer.keepOnly(this.refusals);
        this.reporter.logFindings(node, plan, this.refusals);
        return { plan, node, hasWritten: hasChangedSpec || requests.length > 0 };
      } catch (error) {
        if (!isStale(error) || ++staleWrites >= MAX_STALE_WRITES) throw error;
        await this.#mirror.read();
      }
    }
  }

  /** Resolves to the Node after the last request, or to undefined if the server refused something. */
  async #send(requests: WriteRequest[], from: NodeView, plan: Plan): Promise<NodeView | undefined> {
    // Later requests are tried out first, so that the first one's status can report a refusal.
    for (const request of requests.slice(1)) {
      const refusal = await refusalIn(request.dryRun(request.edits));
      if (refusal) return this.#noteRefusal(refusal, request, plan);
    }
    let node = from;
    for (const request of requests) {
      const before = node;
      try {
        node = await request.send(before);
      } catch (error) {
        if (isTooLarge(error) && this.#shrink(before, plan)) return undefined;
        if (!isRefusal(error)) throw error;
        const isLong =
          namedIn(error, request.edits).length === 0 && request.edits.length > FEW_EDITS;
        if (isLong && (await this.#sendBuiltIn(request, before, plan))) return undefined;
        return this.#noteRefusal(error, request, plan);
      }
      this.#noteWritten({ before, after: node, changes: request.changes, sources: plan.sources });
    }
    return node;
  }

  #noteWritten(write: Write): void {
    this.#mirror.update({ node: write.after, resourceVersion: write.after.resourceVersion });
    this.reporter.reportWrite(write, this.refusals);
  }

  /** The probes' own labels rest on nothing else, so they need not wait. Resolves to whether any went. */
  async #sendBuiltIn(
    request: WriteRequest,
    before: NodeView,
    { answers, sources }: Plan,
  ): Promise<boolean> {
    const changes = request.changes.filter(
      ({ id }) => isOwnEntry(id) && answers.ownerOf(id)?.kind === 'probe',
    );
    if (changes.length === 0) return false;
    const sending = request.send(before, editsOf(changes));
    if (await refusalIn(sending)) return false;
    this.#noteWritten({ before, after: await sending, changes, sources });
    return true;
  }

  /** Leaves less room for new entries. False if that can make the Node no smaller. */
  #shrink(node: NodeView, { entries }: Plan): boolean {
    const tried = sizeOfEntries(new Map([...node.entries, ...entries]));
    // Only essential changes go further past the limit, and a lower one would not stop those.
    const most = this.#maxBytes * (1 + STRETCH_FOR_VALUES);
    if (tried <= sizeOfEntries(node.entries) || tried > most) return false;
    this.#maxBytes = Math.min(tried, this.#maxBytes) * SHRINK_FACTOR;
    return true;
  }

  async #noteRefusal(
    refusal: ApiError,
    { edits, dryRun }: WriteRequest,
    { required }: Plan,
  ): Promise<undefined> {
    const named = namedIn(refusal, edits);
    const blamed =
      named.length > 0 ? named : await this.blamer.blame({ refusal, edits, dryRun, required });
    // A policy may have changed between the write and the search.
    this.#unexplained = blamed.length > 0 ? 0 : this.#unexplained + 1;
    if (this.#unexplained > MAX_UNEXPLAINED_REFUSALS) throw refusal;
    for (const [id, reason] of blamed) this.refusals.set(id, reason);
  }
}
