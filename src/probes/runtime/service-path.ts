import type { Host } from '../../host/host.js';
import { glob } from './glob.js';

const UNIT_FOLDERS = ['/etc', '/usr/local/lib', '/usr/lib'].map((top) => `${top}/systemd/system`);
const PATH_IN_UNIT = /^[ \t]*Environment=(?:.*[\s"'])?PATH=([^\s"']+)/gm;
const ENVIRONMENT_FILE = /^[ \t]*EnvironmentFile=-?(\/\S+)/gm;
const PATH_IN_FILE = /^[ \t]*PATH[ \t]*=[ \t]*["']?([^\s"']+)/gm;

/**
 * Every folder that containerd's systemd unit, its drop-ins or their environment files put on PATH.
 * It throws if such a file cannot be seen.
 */
export function readServicePath(host: Host): string[] {
  const { files } = host;
  const requireMounted = (place: string) => {
    if (!host.canSee(place)) throw new Error(`${place} is not mounted`);
  };
  const readEnvironment = (file: string) => {
    const text = files.read(file);
    if (text === undefined) requireMounted(file);
    return text ?? '';
  };
  return UNIT_FOLDERS.map((folder) => `${folder}/containerd.service`)
    .flatMap((unit) => [
      unit,
      ...(files.list(`${unit}.d`) ?? []).map((name) => `${unit}.d/${name}`),
    ])
    .filter((file) => /\.(service|conf)$/.test(file))
    .map((file) => files.read(file) ?? '')
    .flatMap((unit) => [
      ...valuesIn(unit, PATH_IN_UNIT),
      ...valuesIn(unit, ENVIRONMENT_FILE)
        .flatMap((pattern) => glob(host, pattern, requireMounted))
        .flatMap((file) => valuesIn(readEnvironment(file), PATH_IN_FILE)),
    ])
    .flatMap((folders) => folders.split(':'))
    .filter((folder) => folder.startsWith('/'));
}

function valuesIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, value = '']) => value);
}
