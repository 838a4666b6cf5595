import type { HostFiles } from '../../host/files.js';

const UNIT_FOLDERS = ['/etc', '/usr/local/lib', '/usr/lib'].map((top) => `${top}/systemd/system`);

/** Every folder that containerd's systemd unit or one of its drop-ins puts on the daemon's PATH. */
export function readServicePath(files: HostFiles): string[] {
  return UNIT_FOLDERS.map((folder) => `${folder}/containerd.service`)
    .flatMap((unit) => [
      unit,
      ...(files.list(`${unit}.d`) ?? []).map((name) => `${unit}.d/${name}`),
    ])
    .filter((file) => /\.(service|conf)$/.test(file))
    .flatMap((file) => [
      ...(files.read(file) ?? '').matchAll(/^\s*Environment=(?:.*[\s"'])?PATH=([^\s"']+)/gm),
    ])
    .flatMap(([, folders = '']) => folders.split(':'))
    .filter((folder) => folder.startsWith('/'));
}
