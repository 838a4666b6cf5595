// Programs from conda-forge that the tests and the packages need. They are kept in .cache/tools.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export interface Tools<Program extends string> {
  /** The folder in .cache/tools. */
  name: string;
  programs: Program[];
  packages: string[];
  cacheOnly?: boolean;
}

/** This file runs from .cache/js/scripts. */
export const PROJECT = path.resolve(import.meta.dirname, '../../..');
const CACHE = path.join(PROJECT, '.cache/tools');

/** Never found on PATH, which may have another release. */
export const NODE_24: Tools<'node'> = {
  name: 'node24',
  programs: ['node'],
  packages: ['nodejs=24'],
  cacheOnly: true,
};

function findIn(directories: (string | undefined)[], name: string): string | undefined {
  return directories
    .flatMap((directory) => (directory ? path.join(directory, name) : []))
    .find((file) => fs.existsSync(file));
}

const searchPath = () => (process.env.PATH ?? '').split(path.delimiter);

export const findOnPath = (name: string) => findIn(searchPath(), name);

/** Each program's path, or undefined if any is missing. */
export function findTools<Program extends string>({ name, programs, cacheOnly }: Tools<Program>) {
  const elsewhere = cacheOnly ? [] : [process.env.KUBEBUILDER_ASSETS, ...searchPath()];
  const directories = [...elsewhere, path.join(CACHE, name, 'bin')];
  const found = programs.map((program) => [program, findIn(directories, program)]);
  if (found.some(([, file]) => !file)) return undefined;
  return Object.fromEntries(found) as Record<Program, string>;
}

/** Finds the programs, or else installs them into the cache, if this machine has an installer. */
export function findOrInstall<Program extends string>(tools: Tools<Program>) {
  const installer = ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);
  if (!findTools(tools) && installer) {
    console.error(`Installing ${tools.packages.join(', ')} from conda-forge into .cache/tools`);
    const prefix = path.join(CACHE, tools.name);
    fs.rmSync(prefix, { recursive: true, force: true });
    const create = ['create', '--yes', '--quiet', '--prefix', prefix];
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    spawnSync(installer, [...create, ...channel, ...tools.packages], { stdio: ['ignore', 2, 2] });
  }
  return findTools(tools);
}
