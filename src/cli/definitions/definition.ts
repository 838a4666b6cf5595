import { Option, type Command as Program } from 'commander';
import type { Command } from '../inputs/command.js';
import { oneOf } from '../inputs/options.js';

/** The headings of `--help`, so that nobody is surprised by what a command reads. */
export const READS = {
  cluster: 'Commands that read the cluster:',
  host: 'Commands that read this host:',
  files: 'Commands that read only files:',
};

/** All that the command line knows of a command before its code is loaded. */
export interface Definition {
  /** With its arguments, as in `explain <key>`. */
  usage: string;
  /** The command that it is under, such as `nfd`. */
  parent?: { name: string; summary: string };
  summary: string;
  reads: keyof typeof READS;
  /** The root's flags that mean something to it, and so show in its help. */
  shared: readonly string[];
  /** What `-o` takes besides table, wide, json and yaml. */
  formats?: readonly ('name' | 'csv')[];
  /** It takes -l and --all-nodes. With `as arguments`, all its arguments are Nodes' names. */
  selectsNodes?: 'by flags' | 'as arguments';
  /** CI jobs often have NODE_NAME set, and it must not narrow an answer about the fleet. */
  ignoresNodeVariable?: true;
  examples: readonly string[];
  /** Adds its own flags and arguments. */
  configure?: (command: Program) => void;
  load: () => Promise<Command>;
}

export const PRINTING = ['output', 'no-headers'];
export const CONNECTING = ['kubeconfig', 'context', ...PRINTING];
export const SELECTING = ['node-name', ...CONNECTING];
export const PROBING = [
  'config',
  'host-root',
  'cloud',
  'metadata-url',
  'cri-socket',
  'features-dir',
];

/** Collects the values of a flag that may be given several times. */
export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];

/** For the commands that compare hosts. By default, exit 0 means that the hosts were seen to be alike. */
export function failOnOption(): Option {
  const description =
    'when to exit 1: "difference" only if hosts differ, "unknown" also if a host could not be fully compared';
  return oneOf(new Option('--fail-on <what>', description), ['difference', 'unknown']).default(
    'unknown',
  );
}

export function formatsOf({ formats = [] }: Pick<Definition, 'formats'>): string[] {
  return ['table', 'wide', 'json', 'yaml', ...formats];
}
