import type { Log } from '../agent/log.js';
import type { Sources } from '../agent/sources.js';
import { messageOf } from '../errors.js';
import type { Options } from './options.js';
import { loadSettings } from './settings.js';

/** Reloads the config on SIGHUP. A broken one leaves the last good one in force. */
export function followConfig(options: Options, sources: Sources, log: Log): void {
  let queue = Promise.resolve();
  const reload = async () => {
    try {
      sources.reconfigure((await loadSettings(options)).config);
      log('info', 'reloaded the config');
    } catch (error) {
      sources.rejectConfig(messageOf(error));
    }
  };
  process.on('SIGHUP', () => {
    queue = queue.then(reload);
  });
}
