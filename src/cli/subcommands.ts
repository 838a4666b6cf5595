import { Argument, type Command as Program } from 'commander';
import { formatsOf, READS, type Definition } from './definitions/definition.js';
import { DEFINITIONS } from './definitions/list.js';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;

/** What a parsed command line asks for. Its code has not been loaded yet. */
export type Chosen = { command: Program } & (
  { definition: Definition } | { definition?: undefined }
);

export function addSubcommands(root: Program, choose: (chosen: Chosen) => void): void {
  for (const definition of DEFINITIONS) {
    const command = addCommand(root, definition);
    command.action(() => choose({ command, definition }));
  }
  const aboutItself = [
    root.command('version').description('print the version'),
    root.command('help [command...]').description('show the flags and examples of a command'),
    root
      .command('completion')
      .description('print a shell script that completes commands and flags with the Tab key')
      .addArgument(new Argument('<shell>').choices(SHELLS)),
  ];
  for (const command of aboutItself)
    command.helpGroup('Other commands:').action(() => choose({ command }));
}

function addCommand(root: Program, definition: Definition): Program {
  const { usage, parent, summary, reads, shared, selectsNodes, examples } = definition;
  const under = parent
    ? (root.commands.find((each) => each.name() === parent.name) ??
      root.command(parent.name).description(parent.summary).helpGroup(READS[reads]))
    : root;
  const command = under
    .command(usage)
    .description(summary)
    .helpGroup(READS[reads])
    .configureHelp({
      showGlobalOptions: true,
      visibleGlobalOptions: () => root.options.filter((option) => shared.includes(option.name())),
    })
    .addHelpText(
      'after',
      `\nFormats for -o: ${formatsOf(definition).join(', ')}\n\nExamples:\n${examples.map((example) => `  hostcaps ${example}`).join('\n')}`,
    );
  definition.configure?.(command);
  if (selectsNodes)
    command
      .option('-l, --selector <selector>', 'choose the Nodes that match this label selector')
      .option('--all-nodes', 'choose every Node');
  if (selectsNodes === 'as arguments') command.argument('[nodes...]', 'choose Nodes by name');
  return command;
}
