import type { Log } from '../../../model/log.js';
import { keepMemoryTrimmed } from '../../../agent/heap.js';
import { keepNodeTrue } from '../../../agent/loop.js';
import { Retry } from '../../../agent/retry.js';
import { Scheduler } from '../../../agent/scheduler.js';
import { Vitals } from '../../../agent/health/vitals.js';
import type { Config } from '../../../config/config.js';
import { messageOf, UsageError } from '../../../model/errors.js';
import { MissingKubeconfigError } from '../../../kube/credentials.js';
import { connect } from '../../inputs/connect.js';
import { followConfig } from '../../../config/follow.js';
import { requireLinux } from '../../inputs/one-shot.js';
import type { Options } from '../../inputs/options.js';
import { underFlags, type Settings } from '../../inputs/settings.js';

/** Stopping writes nothing, and each write is atomic, so there is nothing to wind down. */
export async function runAgent(options: Options, settings: Settings, log: Log): Promise<void> {
  requireLinux();
  const stopped = new Promise<string>((resolve) =>
    process.on('SIGTERM', resolve).on('SIGINT', resolve),
  );
  const signal = await Promise.race([stopped, start(options, settings, log)]);
  log('info', 'stopping; labels stay on the Node', { signal });
}

async function start(options: Options, settings: Settings, log: Log): Promise<never> {
  const scheduler = new Scheduler(settings.probing, settings.config);
  scheduler.startDue();
  const apply = (config: Config) => scheduler.reconfigure(underFlags(config, options));
  followConfig(settings.configFile, settings.loaded, apply, log);

  keepMemoryTrimmed();

  const vitals = new Vitals();
  if (options.listen)
    await (
      await import('../../../agent/health/server.js')
    ).serveHealth(options.listen, vitals, scheduler);
  // Ready after the first try, however it went: an outage must not hold up the boot.
  if (process.env.NOTIFY_SOCKET) {
    vitals.onChange = () =>
      void import('./systemd-notify.js').then(({ notifyReady }) =>
        notifyReady(vitals.trouble, log),
      );
  }

  const { connection, mirror, resourceVersion } = await connectPatiently(options, vitals, log);
  return keepNodeTrue({ connection, mirror, scheduler, log }, vitals, resourceVersion);
}

async function connectPatiently(options: Options, vitals: Vitals, log: Log) {
  const retry = new Retry('read the Node', log);
  for (;;) {
    try {
      return await connect(options);
    } catch (error) {
      if (error instanceof UsageError && !(error instanceof MissingKubeconfigError)) throw error;
      vitals.failed(messageOf(error));
      await retry.afterFailure(error);
    }
  }
}
