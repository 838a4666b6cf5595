// Completing runs no command, so these shells reach no host and no cluster.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { PROGRAM, temporaryDirectory } from '../helpers/paths.js';
import { testIf } from '../helpers/requires.js';

/** For each shell, a script that prints what Tab would offer after $LINE. */
const SCRIPTS = {
  bash: `source <(hostcaps completion bash)
    read -ra COMP_WORDS <<< "$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p hostcaps | sed 's/.*-F //; s/ .*//'); printf '%s\\n' "\${COMPREPLY[@]}"`,
  // compadd works only in the line editor.
  zsh: `autoload -U compinit; compinit -u -D; source <(hostcaps completion zsh)
    compadd() { print -rl -- \${(P)2} }; _files() { : }
    words=("\${(@s: :)LINE}"); CURRENT=$#words; $_comps[hostcaps]`,
  fish: 'hostcaps completion fish | source; complete -C "$LINE"',
};

for (const [shell, script] of Object.entries(SCRIPTS)) {
  const test = testIf({
    available: !spawnSync(shell, ['--version']).error,
    advice: `install ${shell}`,
  });
  test(`${shell} completes commands, flags and their values`, (t) => {
    const home = temporaryDirectory(t);
    fs.symlinkSync(PROGRAM, path.join(home, 'hostcaps'));
    const offered = (line) => {
      const env = { PATH: `${home}:${process.env.PATH}`, HOME: home, LINE: `hostcaps ${line}` };
      return execFileSync(shell, ['-c', script], { env, cwd: home, encoding: 'utf8' })
        .match(/\S+/g)
        ?.toSorted();
    };
    t.deepEqual(offered('stat'), ['status']);
    t.deepEqual(offered('--context nfd runtimeclass '), ['audit', 'generate']);
    t.deepEqual(offered('status --pro'), ['--problems']);
    t.deepEqual(offered('status -o j'), ['json']);
    t.deepEqual(offered('export k'), ['karpenter', 'kubelet']);
    t.deepEqual(offered('help doc'), ['doctor']);
  });
}
