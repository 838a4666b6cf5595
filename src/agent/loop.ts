import { messageOf } from '../model/errors.js';
import type { Connection } from '../kube/connection.js';
import { listAndWatch } from '../kube/list-and-watch.js';
import { waitUntil } from '../host/clock.js';
import { NodeMissingError } from '../kube/node-mirror.js';
import { ObjectSwitch } from './object-switch.js';
import { Reconciler, type ReconcilerParts } from './reconciler.js';
import { ReportSwitch } from './reports/switch.js';
import { Retry } from './retry.js';
import type { Vitals } from './health/vitals.js';
import { ForeignNodeError } from './own-node.js';

/** Keeps the Node true until the process ends. The mirror has been read, at `resourceVersion`. */
export async function keepNodeTrue(
  parts: ReconcilerParts & { connection: Connection },
  vitals: Vitals,
  resourceVersion: string,
): Promise<never> {
  const { mirror, scheduler, log } = parts;
  const reconciler = new Reconciler(parts);
  const objects = new ObjectSwitch({ ...parts, nodeName: mirror.client.name, vitals });
  const reports = new ReportSwitch(parts);
  const retry = new Retry('update the Node', log);
  let watching: Promise<void> | undefined;
  /** Why the Node cannot be written until it changes, if it cannot. */
  let waitingFor: string | undefined;

  for (;;) {
    const woken = new Promise<void>(
      (resolve) => (mirror.onChange = scheduler.onChange = reports.onChange = resolve),
    );
    try {
      await objects.matchConfig();
      const outcome = await reconciler.reconcile(reports.isStale);
      vitals.succeeded(outcome.plan, outcome.hasWritten);
      await reports.follow(outcome);
      retry.succeeded();
      waitingFor = undefined;
    } catch (error) {
      reports.hold();
      vitals.failed(messageOf(error));
      if (!(error instanceof NodeMissingError || error instanceof ForeignNodeError)) {
        await retry.afterFailure(error);
        continue;
      }
      const fields = { node: mirror.client.name };
      if (error.message === waitingFor) log('debug', error.message);
      else if (error instanceof ForeignNodeError) log('error', error.message);
      else log('info', 'waiting for the Node to be registered', fields);
      waitingFor = error.message;
    } finally {
      // Only now, so that its handshake does not compete with the first write.
      watching ??= follow(parts, vitals, resourceVersion);
    }
    await waitUntil((waitingFor ? scheduler : reconciler).nextDue, woken);
    // If something is always due, promises alone would never let a signal or a health check in.
    await new Promise(setImmediate);
  }
}

function follow({ mirror, log }: ReconcilerParts, vitals: Vitals, from: string): Promise<void> {
  const retry = new Retry('watch the Node', log);
  log('info', 'watching the Node', { node: mirror.client.name });
  return listAndWatch(mirror, {
    from,
    onOpen: () => vitals.watchStatus(undefined),
    onHealthy: () => retry.succeeded(),
    onFailure(error) {
      vitals.watchStatus(messageOf(error));
      return retry.afterFailure(error);
    },
  });
}
