// The commands that are about the program itself.
import type { Command as Program } from 'commander';
import { UsageError } from '../../model/errors.js';
import { nearest } from '../../model/nearest.js';
import { show } from '../render/output.js';
import { writeResult } from '../render/terminal.js';
import { SCRIPTS } from './completion.js';

export async function about(command: Program, root: Program): Promise<0> {
  const version = root.version() ?? '';
  if (command.name() === 'version') await show(root.opts(), { version }, () => `${version}\n`);
  else if (command.name() === 'help')
    await writeResult(helpOf(command.args.reduce(subcommandOf, root)));
  else await writeResult(SCRIPTS[command.args[0] as keyof typeof SCRIPTS]);
  return 0;
}

function subcommandOf({ commands }: Program, name: string): Program {
  const found = commands.find((each) => each.name() === name);
  if (found) return found;
  const hint = nearest(
    name,
    commands.map((each) => each.name()),
  );
  throw new UsageError(`unknown command "${name}"${hint ? `; did you mean ${hint}?` : ''}`);
}

/** `helpInformation` would leave out the examples. */
function helpOf(command: Program): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}
