import type { Options, PrintOptions } from './options.js';

/** The root's flags and a command's own. */
export interface CommandOptions extends Options, PrintOptions {
  dryRun?: boolean;
  selector?: string;
  allNodes?: boolean;
  problems?: boolean;
  provider?: 'aws' | 'azure' | 'cluster-api';
  keys?: string[];
  thisHost?: boolean;
  /** The Nodes that were typed, as arguments or with --node-name. One from the environment is not. */
  nodeNames: readonly string[];
}

/** Each command resolves to its exit code. */
export type Command = (options: CommandOptions, args: string[]) => Promise<0 | 1>;
