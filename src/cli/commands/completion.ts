// Each shell's script passes the words so far to `hostcaps __complete`, so no script goes out of date.
import type { Command as Program, Option } from 'commander';
import type { SHELLS } from '../subcommands.js';

/** With no candidates, each falls back on the names of files. */
export const SCRIPTS: Record<(typeof SHELLS)[number], string> = {
  bash: `_hostcaps() {
  mapfile -t COMPREPLY < <("\${COMP_WORDS[0]}" __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _hostcaps hostcaps kubectl-hostcaps
`,
  zsh: `#compdef hostcaps kubectl-hostcaps
_hostcaps() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _hostcaps ]]; then _hostcaps; else compdef _hostcaps hostcaps kubectl-hostcaps; fi
`,
  fish: `function __hostcaps_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found ($words[1] __complete $words[2..] "$current" 2>/dev/null)
  if set -q found[1]; string join \\n -- $found; else; __fish_complete_path "$current"; end
end
complete -c hostcaps -f -a '(__hostcaps_complete)'
complete -c kubectl-hostcaps -f -a '(__hostcaps_complete)'
`,
};

/** What the last word could become. */
export function completions(root: Program, words: readonly string[]): string[] {
  let [command, position] = [root, 0];
  let awaited: Option | undefined;
  for (const word of words.slice(0, -1)) {
    const subcommand = position === 0 && command.commands.find((each) => each.name() === word);
    // bash makes a word of the = in --output=json.
    if (awaited) awaited = word === '=' ? awaited : undefined;
    else if (word.startsWith('-'))
      awaited = [...command.options, ...root.options].find(
        ({ long, short, required }) => required && [long, short].includes(word),
      );
    else if (subcommand) command = subcommand.name() === 'help' ? command : subcommand;
    else position++;
  }

  const typed = words.at(-1) ?? '';
  const candidates = () => {
    if (awaited) return awaited.argChoices ?? [];
    const help = command.createHelp();
    if (typed.startsWith('-'))
      return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].flatMap(
        ({ long }) => long ?? [],
      );
    if (position === 0 && command.commands.length > 0)
      return command.commands.map((each) => each.name());
    return command.registeredArguments[position]?.argChoices ?? [];
  };
  return candidates().filter((candidate) => candidate.startsWith(typed));
}
