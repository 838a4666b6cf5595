import fs from 'node:fs';
import { messageOf, UsageError } from '../errors.js';
import type { Labels } from '../labels/types.js';

export const DEFAULT_CONFIG_FILE = '/etc/hostcaps/config.yaml';
const MAX_CONFIG_BYTES = 1024 * 1024;

/** Durations are in milliseconds. */
export interface Config {
  interval: number;
  removalGrace: number;
  disabledProbes: readonly string[];
  labels: Labels;
  allowRestricted: readonly string[];
}

export const DEFAULT_CONFIG: Config = {
  interval: 60_000,
  removalGrace: 60_000,
  disabledProbes: [],
  labels: new Map(),
  allowRestricted: [],
};

/** A file that was named must exist; the default one need not. */
export async function loadConfig(
  named: string | undefined,
  probeNames: readonly string[],
): Promise<Config> {
  const file = named ?? DEFAULT_CONFIG_FILE;
  try {
    // Not existsSync: a file that we may not reach would pass for none, and its labels would go.
    if (!named && !fs.lstatSync(file, { throwIfNoEntry: false })) return DEFAULT_CONFIG;
    const text = await readCapped(file);
    const { parseConfig } = await import('./parse.js');
    return { ...DEFAULT_CONFIG, ...parseConfig(text, probeNames) };
  } catch (error) {
    throw new UsageError(`config ${file}: ${messageOf(error)}`);
  }
}

async function readCapped(file: string): Promise<string> {
  const chunks: Buffer[] = await fs.createReadStream(file, { end: MAX_CONFIG_BYTES }).toArray();
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MAX_CONFIG_BYTES) throw new Error('larger than 1 MiB');
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}
