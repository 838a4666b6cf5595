import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from './paths.js';

/** The variables that the Dockerfile sets, apart from PATH. */
export const IMAGE_ENV: Record<string, string> = Object.fromEntries(
  fs
    .readFileSync(path.join(PROJECT, 'daemonset/Dockerfile'), 'utf8')
    .match(/(?<=^ENV )(?!PATH=).*/gm)
    .flatMap((line) => line.split(' ').map((setting) => setting.split(/=(.*)/, 2))),
);
