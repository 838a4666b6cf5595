import type { NodeClient } from '../kube/node-client.js';
import type { NodeView } from '../kube/node-view.js';
import type { Change } from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { messageOf } from '../model/errors.js';
import { FIELD_MANAGER, PAUSED_ANNOTATION } from '../model/keys.js';
import type { Log, LogLevel } from '../model/log.js';
import { idOfSkipped, type Skipped } from '../model/skipped.js';
import type { Source } from '../model/source.js';
import type { Plan } from '../plan/evaluate.js';
import { parseStatus } from '../plan/status.js';
import { fullKey } from '../probes/labels.js';
import { USERNS_LABEL } from '../probes/userns.js';
import { editId } from './refusals.js';

const MAX_LOGGED_CHANGES = 100;
const MAX_LOGGED_LENGTH = 400;
/** Of findings that share a message. The rest are counted in one more line. */
const MAX_LOGGED_ALIKE = 5;

export interface Write {
  before: NodeView;
  after: NodeView;
  changes: readonly Change[];
  sources: readonly Source[];
}

/** The server's reason for each refused edit. */
type Refusals = ReadonlyMap<string, string>;

/** Tells people what a reconcile found: in the log once for each process, and as an Event once for each change. */
export class Reporter {
  readonly #client: NodeClient;
  readonly #log: Log;
  #logged = new Set<string>();
  #sending = Promise.resolve();

  constructor(client: NodeClient, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  reportWrite(write: Write, refusals: Refusals): void {
    this.#log('info', 'updated the Node', {
      node: write.after.name,
      changed: write.changes.length,
      changes: write.changes
        .slice(0, MAX_LOGGED_CHANGES)
        .map((change) => editId(change).slice(0, MAX_LOGGED_LENGTH)),
    });
    for (const [reason, lines] of warnings(write, refusals)) {
      if (lines.length === 0) continue;
      // Not awaited: a slow Event must not delay the next repair.
      this.#sending = this.#sending
        .then(() => this.#client.createEvent(write.after, reason, lines.join('; ')))
        .catch((error) =>
          this.#log('warn', 'cannot create an Event', { reason, error: messageOf(error) }),
        );
    }
  }

  /** Resolves when every Event so far has been sent or given up. */
  sent(): Promise<void> {
    return this.#sending;
  }

  /** Logs what was not yet so at the last call. */
  logFindings(node: NodeView, plan: Plan, refusals: Refusals): void {
    const standing = new Set<string>();
    const counts = new Map<string, number>();
    const noteSome = (
      message: string,
      fields: Record<string, unknown>,
      level: LogLevel = 'warn',
    ) => {
      counts.set(message, (counts.get(message) ?? 0) + 1);
      if ((counts.get(message) ?? 0) <= MAX_LOGGED_ALIKE) note(level, message, fields);
    };
    const note = (level: LogLevel, message: string, fields: Record<string, unknown>) => {
      const id = JSON.stringify([message, fields]);
      standing.add(id);
      if (!this.#logged.has(id)) this.#log(level, message, fields);
    };
    if (plan.isPaused) note('warn', `${PAUSED_ANNOTATION} stops all writes`, { node: node.name });
    if (plan.gate)
      note(plan.gate.status === 'True' ? 'info' : 'warn', 'start-up gate', {
        open: plan.gate.status,
        detail: plan.gate.message,
      });
    for (const { name: source, state, error, parent } of plan.sources) {
      if (state === 'pending') continue;
      const failure = 'source failed; its labels are held';
      if (state === 'failed' && !parent) note('warn', failure, { source, error });
      // There can be hundreds of rules and files.
      else if (state === 'failed') noteSome(failure, { source, error });
      else if (parent && state === 'unavailable')
        noteSome(`source ${state}`, { source, error }, 'info');
      else if (parent) note('debug', `source ${state}`, { source, error });
      else
        note(
          state === 'unavailable' || this.#logged.size > 0 ? 'info' : 'debug',
          `source ${state}`,
          { source, error },
        );
    }
    for (const { message, ...entry } of plan.skipped) {
      if (entry.reason !== 'refused' || ENTRY_KINDS[entry.kind ?? 'label']?.refusalHint)
        noteSome(`${entry.kind ?? 'label'} skipped`, {
          ...entry,
          key: entry.key.slice(0, MAX_LOGGED_LENGTH),
          detail: message,
        });
    }
    for (const [change, error] of refusals)
      noteSome('change refused', {
        change: change.slice(0, MAX_LOGGED_LENGTH),
        error: error.slice(0, MAX_LOGGED_LENGTH),
      });
    for (const [message, count] of counts) {
      if (count > MAX_LOGGED_ALIKE)
        note('warn', 'more like these are not logged', {
          like: message,
          count: count - MAX_LOGGED_ALIKE,
        });
    }
    this.#logged = standing;
  }
}

/** What is new in the status annotation, so that a restart repeats no Event. */
function warnings(
  { before, after, changes, sources }: Write,
  refusals: Refusals,
): [reason: string, lines: string[]][] {
  const [old, stored] = [parseStatus(before.status), parseStatus(after.status)];
  const newlySkipped = (reason: Skipped['reason']) =>
    stored.skipped.filter(
      (entry) =>
        entry.reason === reason &&
        !old.skipped.some((e) => idOfSkipped(e) === idOfSkipped(entry) && e.reason === reason),
    );
  const refusalOf = (id: string) =>
    [...refusals].find(([change]) => change === `${id}-` || change.startsWith(`${id}=`))?.[1];
  const failed = sources.filter(
    ({ name }) => stored.states.get(name) === 'failed' && old.states.get(name) !== 'failed',
  );
  // Putting right a value that someone else wrote is no change of the host's.
  const flips = changes.filter(
    ({ id, to }) =>
      id === fullKey(USERNS_LABEL) && to && before.managers.get(id)?.includes(FIELD_MANAGER),
  );
  return [
    [
      'SourceFailed',
      failed.map(({ name, error }) => `${name} failed, and its labels are held: ${error}`),
    ],
    ['LabelConflict', newlySkipped('conflict').map(({ key, message }) => `${key}: ${message}`)],
    [
      'LabelRefused',
      newlySkipped('refused').map(
        (entry) => `${idOfSkipped(entry)}: ${entry.message}: ${refusalOf(idOfSkipped(entry))}`,
      ),
    ],
    [
      'UserNamespaceChanged',
      flips.map(
        ({ id, from, to }) =>
          `${id} went from ${from} to ${to}; a Node must be re-created to change this`,
      ),
    ],
  ];
}
