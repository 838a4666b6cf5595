// Files captured from real hosts. They are not part of the project; HOSTCAPS_CORPUS names them.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createHostTree } from './host-tree.js';

export const CORPUS = process.env.HOSTCAPS_CORPUS;

export const corpusFile = (...names) => fs.readFileSync(path.join(CORPUS, ...names));

export const expected = (part) => Object.entries(JSON.parse(corpusFile('expected.json'))[part]);

/** The captures lack a few files that every real host has. */
export function unpackHost(t, name) {
  const { architecture } = Object.fromEntries(expected('hosts'))[name];
  const tree = createHostTree(t, {}, {});
  execFileSync('tar', ['-xzf', path.join(CORPUS, 'hosts', `${name}.tar.gz`), '-C', tree.root]);
  tree.write({
    'proc/sys/kernel/arch': architecture.value,
    'proc/sys/kernel/osrelease': '6.1.0',
    'etc/os-release': 'ID=debian',
  });
  return tree;
}
