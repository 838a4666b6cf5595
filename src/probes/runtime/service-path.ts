import type { Host } from '../../host/host.js';
import { glob } from './glob.js';

const UNIT_FOLDERS = ['/etc', '/run', '/usr/local/lib', '/usr/lib'].map(
  (top) => `${top}/systemd/system`,
);
const PATH_IN_UNIT = /^[ \t]*Environment[ \t]*=(?:.*[\s"'])?PATH=([^\s"']+)/gm;
const ENVIRONMENT_FILE = /^[ \t]*EnvironmentFile[ \t]*=[ \t]*-?([/%]\S+)/gm;
/** systemd's specifiers, and the wildcards that `glob` lacks. */
const UNFOLLOWED = /[%{]|\[[![]/;
const CONTINUATION = /\\\r?\n/g;
const PATH_IN_FILE = /^[ \t]*PATH[ \t]*=[ \t]*["']?([^\s"']+)/gm;

/**
 * Every folder that containerd's systemd unit, its drop-ins or their environment files put on PATH.
 * It throws if such a file cannot be seen or named.
 */
export function readServicePath(host: Host): string[] {
  const { files } = host;
  const requireMounted = (place: string) => {
    if (!host.canSee(place)) throw new Error(`${place} is not mounted`);
  };
  const readEnvironment = (file: string) => {
    const text = files.read(file);
    if (text === undefined) requireMounted(file);
    return text?.replaceAll(CONTINUATION, '') ?? '';
  };
  const expand = (pattern: string) => {
    if (UNFOLLOWED.test(pattern)) throw new Error(`cannot tell which files ${pattern} names`);
    return glob(host, pattern, requireMounted);
  };
  const filesIn = (folder: string) => (files.list(folder) ?? []).map((name) => `${folder}/${name}`);
  return UNIT_FOLDERS.flatMap((folder) => [
    `${folder}/containerd.service`,
    ...filesIn(`${folder}/containerd.service.d`),
    ...filesIn(`${folder}/service.d`),
  ])
    .filter((file) => /\.(service|conf)$/.test(file))
    .map((file) => files.read(file)?.replaceAll(CONTINUATION, ' ') ?? '')
    .flatMap((unit) => [
      ...valuesIn(unit, PATH_IN_UNIT),
      ...valuesIn(unit, ENVIRONMENT_FILE)
        .flatMap(expand)
        .flatMap((file) => valuesIn(readEnvironment(file), PATH_IN_FILE)),
    ])
    .flatMap((folders) => folders.split(':'))
    .filter((folder) => folder.startsWith('/'));
}

function valuesIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, value = '']) => value);
}
