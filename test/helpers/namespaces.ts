import { spawnSync } from 'node:child_process';

export const NAMESPACES = {
  available: spawnSync('unshare', ['-Urm', 'true']).status === 0,
  advice: 'needs unshare, and user namespaces that are allowed to mount',
};

/** A command prefix that runs a shell script in private namespaces first. Its arguments are $1, $2... */
export function afterScript(namespaces, script, ...args) {
  return [
    'unshare',
    namespaces,
    'sh',
    '-ec',
    `${script}\nshift ${args.length}\nexec "$@"`,
    'sh',
    ...args,
  ];
}
