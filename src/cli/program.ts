import { Command, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, UsageError } from '../errors.js';
import { createLogger } from './logger.js';
import { oneOf, sharedOptions, type Options } from './options.js';
import { PRINT_FORMATS, print, type PrintOptions } from './print.js';
import { loadSettings } from './settings.js';

interface RootOptions extends Options, PrintOptions {
  print?: boolean;
  once?: boolean;
  dryRun?: boolean;
}

const EXAMPLES = `
Examples:
  hostcaps --print                      see this host's labels; needs no cluster
  hostcaps --dry-run --node-name web-1  see what would change on the Node
  hostcaps --kubeconfig /etc/kubernetes/kubelet.conf
                                        run as the kubelet's node

Exit codes: 0 done, even if a source failed; 1 not done; 2 bad usage or config.`;

/** Resolves to the exit code, once all output is written. */
export async function runProgram(argv: string[]): Promise<number> {
  const program = new Command('hostcaps')
    .description("Probes this host and keeps its Kubernetes Node's labels true, until SIGTERM.")
    .version(manifest.version)
    .addOption(
      new Option('--print', "print this host's labels and exit").conflicts(['once', 'dryRun']),
    )
    .addOption(
      oneOf(new Option('-o, --output <format>', 'for --print; a table by default'), PRINT_FORMATS),
    )
    .option('--inventory', 'for --print; also name the system, CPU, GPUs, memory modules and disks')
    .addOption(
      new Option(
        '--from <snapshot>',
        'for --print; replay the facts of an earlier --print -o json',
      ).conflicts('inventory'),
    )
    .option('--once', 'reconcile once and exit')
    .option('--dry-run', 'print what --once would change, and write nothing')
    .addHelpText('after', EXAMPLES)
    .exitOverride();
  for (const option of sharedOptions()) program.addOption(option);

  let options: RootOptions;
  try {
    options = program.parse(argv).opts<RootOptions>();
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    throw error;
  }

  const { log, flush } = createLogger(options.logLevel, options.logFormat);
  try {
    const printOnly = (['output', 'inventory', 'from'] as const).find((flag) => options[flag]);
    if (printOnly && !options.print) throw new UsageError(`--${printOnly} needs --print`);
    const settings = await loadSettings(options);
    if (options.print) await print(settings, options);
    else if (options.dryRun) await (await import('./dry-run.js')).dryRun(options, settings);
    else if (options.once) await (await import('./once.js')).once(options, settings, log);
    else await (await import('./run-agent.js')).runAgent(options, settings, log);
    return 0;
  } catch (error) {
    log('error', messageOf(error));
    return error instanceof UsageError ? 2 : 1;
  } finally {
    await flush();
  }
}
