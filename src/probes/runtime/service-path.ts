import type { HostFiles } from '../../host/files.js';

const UNIT_FOLDERS = ['/etc', '/usr/local/lib', '/usr/lib'].map((top) => `${top}/systemd/system`);
const PATH_IN_UNIT = /^[ \t]*Environment=(?:.*[\s"'])?PATH=([^\s"']+)/gm;
const ENVIRONMENT_FILE = /^[ \t]*EnvironmentFile=-?(\/\S+)/gm;
const PATH_IN_FILE = /^[ \t]*PATH[ \t]*=[ \t]*["']?([^\s"']+)/gm;

/** Every folder that containerd's systemd unit, its drop-ins or their environment files put on PATH. */
export function readServicePath(files: HostFiles): string[] {
  const read = (file: string) => files.read(file) ?? '';
  return UNIT_FOLDERS.map((folder) => `${folder}/containerd.service`)
    .flatMap((unit) => [
      unit,
      ...(files.list(`${unit}.d`) ?? []).map((name) => `${unit}.d/${name}`),
    ])
    .filter((file) => /\.(service|conf)$/.test(file))
    .map(read)
    .flatMap((unit) => [
      ...valuesIn(unit, PATH_IN_UNIT),
      ...valuesIn(unit, ENVIRONMENT_FILE).flatMap((file) => valuesIn(read(file), PATH_IN_FILE)),
    ])
    .flatMap((folders) => folders.split(':'))
    .filter((folder) => folder.startsWith('/'));
}

function valuesIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, value = '']) => value);
}
