import { Command, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import type { Log } from '../model/log.js';
import { messageOf, UsageError } from '../model/errors.js';
import { printable } from '../model/text.js';
import { createLogger } from './render/logger.js';
import { setLayout, writeResult } from './render/terminal.js';
import type { Chosen } from './subcommands.js';
import {
  oneOf,
  FORMATS,
  nodeNameOf,
  PRINT_FORMATS,
  sharedOptions,
  type Options,
  type PrintOptions,
} from './inputs/options.js';
import { print } from './commands/print.js';
import { formatsOf } from './definitions/definition.js';
import { loadSettings } from './inputs/settings.js';

interface RootOptions extends Options, PrintOptions {
  print?: boolean;
  once?: boolean;
  dryRun?: boolean;
  headers: boolean;
}

const EXAMPLES = `
Examples:
  hostcaps --print                      see this host's labels; needs no cluster
  hostcaps --dry-run --node-name web-1  see what would change on the Node
  hostcaps --kubeconfig /etc/kubernetes/kubelet.conf
                                        run the agent with the kubelet's credentials

Exit codes:
  0  the work was done, even if some part of the host could not be read
  1  the work could not be done, or a check found problems
  2  the command line or the config is wrong`;

/** Resolves to the exit code, once all output is written. */
export async function runProgram(argv: string[]): Promise<number> {
  let chosen: Chosen | undefined;
  let help = '';
  const program = new Command('hostcaps')
    .description(
      'Labels a Kubernetes Node with what its host has. With no command, it runs as the agent and keeps the labels up to date until it is stopped.',
    )
    .version(manifest.version)
    .addOption(
      new Option('--print', "print this host's labels and exit").conflicts(['once', 'dryRun']),
    )
    .addOption(
      oneOf(
        new Option(
          '-o, --output <format>',
          'the output format (default: table); the help of a command lists those that it has',
        ),
        FORMATS,
      ),
    )
    .option('--no-headers', 'print only the rows of a table')
    .option(
      '--inventory',
      'with --print, also list the models of the system, CPU, GPUs, memory modules and disks',
    )
    .addOption(
      new Option(
        '--from <snapshot>',
        'read the facts from a file saved from --print -o json, and not from this host',
      )
        .argParser((file, files?: string[]) => [...(files ?? []), file])
        .conflicts('inventory'),
    )
    .option(
      '--nfd-objects <files...>',
      'with --print or explain, try the NodeFeatureRules and NodeFeatures in these files, or - for stdin',
    )
    .option('--once', 'update the Node once and exit')
    .option('--dry-run', 'print what would change, and write nothing')
    .addHelpText('after', EXAMPLES)
    .configureOutput({
      writeOut: (text) => (help += text),
      outputError: (text, write) => write(printableUsageError(text)),
    })
    .exitOverride();
  for (const option of sharedOptions()) program.addOption(option);
  if (mayNeedSubcommands(program, argv.slice(2)))
    (await import('./subcommands.js')).addSubcommands(program, (command) => (chosen = command));
  // With an action of its own, commander would take a misspelt command for an argument.
  program
    .argument('[command]')
    .usage('[options] [command]')
    .action((word?: string) => {
      if (word) (program as unknown as { unknownCommand(): void }).unknownCommand();
    });

  if (argv[2] === '__complete') {
    const { completions } = await import('./commands/completion.js');
    await writeResult(
      completions(program, argv.slice(3))
        .map((word) => `${word}\n`)
        .join(''),
    );
    return 0;
  }
  try {
    // kubectl takes -o=json, where commander would take the = for part of the value.
    program.parse(argv.flatMap((word) => /^(-[a-z])=(.*)/s.exec(word)?.slice(1) ?? word));
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    await writeResult(help);
    return error.exitCode === 0 ? 0 : 2;
  }

  const options = program.opts<RootOptions>();
  setLayout({ isWide: options.output === 'wide', hasHeaders: options.headers });
  const { log, flush } = createLogger(options.logLevel, options.logFormat);
  try {
    return await (chosen ? runSubcommand(chosen, program) : runRoot(options, log));
  } catch (error) {
    // A person's command fails as kubectl does. The agent's failure belongs in its log.
    if (chosen) process.stderr.write(`error: ${printable(messageOf(error))}\n`);
    else log('error', messageOf(error));
    return error instanceof UsageError ? 2 : 1;
  } finally {
    await flush();
  }
}

/** The agent and --print start sooner without them. */
function mayNeedSubcommands({ options }: Command, words: readonly string[]): boolean {
  const takesValue = (word: string | undefined) =>
    options.some(({ long, short, required }) => required && word && [long, short].includes(word));
  return words.some(
    (word, index) =>
      /^(-h|--help$|--$)/.test(word) || !(word.startsWith('-') || takesValue(words[index - 1])),
  );
}

/** commander quotes the argument, which can be a file's name, and may add a line with a suggestion. */
function printableUsageError(text: string): string {
  const lines = text.trimEnd().split(/\n(?=\(Did you mean [^\n]*$)/);
  return `${lines.map(printable).join('\n')}\n`;
}

async function runRoot(options: RootOptions, log: Log): Promise<0> {
  const printOnly = (['output', 'inventory', 'from'] as const).find((flag) => options[flag]);
  if (printOnly && !options.print) throw new UsageError(`--${printOnly} needs --print`);
  if (options.nfdObjects && !options.print) throw new UsageError('--nfd-objects needs --print');
  if (options.output) requireFormat('--print', options.output, PRINT_FORMATS);
  if (options.from?.[1]) throw new UsageError('--print replays one snapshot');
  const settings = await loadSettings(options);
  if (options.print) await print(settings, options);
  else if (options.dryRun) await (await import('./commands/dry-run.js')).dryRun(options, settings);
  else if (options.once) await (await import('./commands/once.js')).once(options, settings, log);
  else await (await import('./commands/agent/agent.js')).runAgent(options, settings, log);
  return 0;
}

async function runSubcommand({ definition, command }: Chosen, program: Command): Promise<0 | 1> {
  const options = command.optsWithGlobals<RootOptions>();
  if (!definition) {
    if (options.output && command.name() === 'version')
      requireFormat('version', options.output, formatsOf({}));
    return (await import('./commands/about.js')).about(command, program);
  }
  const isTyped = (name: string) => program.getOptionValueSource(name) === 'cli';
  // Each of these chooses what is read or written, so it must not be dropped in silence.
  const stray = program.options.find(
    (option) =>
      ['print', 'once', 'inventory', 'from', 'nfd-objects'].includes(option.name()) &&
      isTyped(option.attributeName()) &&
      !definition.shared.includes(option.name()),
  );
  if (stray) throw new UsageError(`${stray.long} cannot be used with ${command.name()}`);
  if (options.output === 'labels') throw new UsageError('-o labels needs --print');
  if (options.output) requireFormat(command.name(), options.output, formatsOf(definition));

  const nodeNames = [
    ...(isTyped('nodeName') && options.nodeName ? [options.nodeName] : []),
    ...(definition.selectsNodes === 'as arguments' ? command.args.map(nodeNameOf) : []),
  ];
  const nodeName = definition.ignoresNodeVariable ? undefined : options.nodeName;
  return (await definition.load())({ ...options, nodeName, nodeNames }, command.args);
}

function requireFormat(name: string, format: string, formats: readonly string[]): void {
  if (!formats.includes(format))
    throw new UsageError(`${name} has no -o ${format}; use one of ${formats.join(', ')}`);
}
