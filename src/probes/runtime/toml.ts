import { parse, TomlError } from 'smol-toml';
import type { HostFiles } from '../../host/files.js';
import type { Table } from './config.js';

export const MAX_CONFIG_FILES = 256;
const MAX_CONFIG_BYTES = 4 * 1024 * 1024;

export function readToml(files: HostFiles, file: string): Table {
  const text = files.read(file, MAX_CONFIG_BYTES);
  if (text === undefined) throw new Error(`${file} is missing`);
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // The parser's own message quotes nearby lines, which can hold passwords.
    const where =
      error instanceof TomlError ? ` at line ${error.line}, column ${error.column}` : '';
    // oxlint-disable-next-line preserve-caught-error
    throw new Error(`${file} is not valid TOML${where}`);
  }
}
