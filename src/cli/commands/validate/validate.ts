import { readWithLines } from '../../../config/yaml-lines.js';
import { UsageError } from '../../../model/errors.js';
import { printable } from '../../../model/text.js';
import type { Command } from '../../inputs/command.js';
import { MANIFEST_YAML, readManifestText } from '../../inputs/manifest.js';
import { show } from '../../render/output.js';
import { counted, paint } from '../../render/terminal.js';
import { checkConfigText } from './config.js';
import { findingOf, type Finding } from './finding.js';
import { kindOf, type FileKind } from './kind.js';
import { checkManifest } from './manifest.js';

const COLOURS = { error: 'red', warning: 'yellow' } as const;
const NAMES = { config: 'config', values: 'Helm values file', manifest: 'manifest' };

export interface Report {
  file: string;
  /** Left out if the file cannot be read as YAML. */
  kind?: FileKind;
  sound: boolean;
  problems: Finding[];
}

export const validate: Command = async (options, names) => {
  const files = await Promise.all([...new Set(names)].map((file) => reportOn(file)));
  await show(options, { files }, () => files.map(describeReport).join(''));
  const unsound = files.filter(({ sound }) => !sound).length;
  if (unsound > 0)
    throw new UsageError(`${counted(unsound, 'file')} ${unsound === 1 ? 'is' : 'are'} not sound`);
  return 0;
};

export async function reportOn(file: string, read = readManifestText): Promise<Report> {
  let kind: FileKind | undefined;
  let problems: Finding[];
  try {
    const text = read(file);
    const documents = readWithLines(text, { maxDepth: MANIFEST_YAML.maxDepth });
    kind = kindOf(documents[0]?.value);
    if (kind === 'manifest') problems = await checkManifest(text, documents);
    else if (kind === 'config') problems = await checkConfigText(text);
    else problems = await (await import('./values.js')).checkValues(text);
  } catch (error) {
    problems = [findingOf(error)];
  }
  return {
    file,
    kind,
    sound: problems.every(({ severity }) => severity !== 'error'),
    problems: problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

/** In a compiler's form, which editors and CI services link to the line. */
export function describeReport({ file, kind, sound, problems }: Report): string {
  const name = printable(file === '-' ? '<stdin>' : file);
  const lines = problems.map(
    ({ severity, line, message }) =>
      `${name}${line ? `:${line}` : ''}: ${paint(COLOURS[severity], severity)}: ${printable(message)}\n`,
  );
  if (sound && kind) lines.push(`${name}: ${paint('green', 'ok')}: a sound ${NAMES[kind]}\n`);
  return lines.join('');
}
