import path from 'node:path';
import type { Host } from '../../host/host.js';

/** Go's filepath.Glob: `*`, `?` and `[...]` within one name, dot files included. */
export function glob(host: Host, pattern: string, onMissing: (place: string) => void): string[] {
  const { files } = host;
  if (!/[*?[]/.test(pattern)) return [pattern];
  const source = path
    .basename(pattern)
    .replaceAll(/[.+$(){}|]/g, '\\$&')
    .replaceAll('?', '.')
    .replaceAll(/\*+/g, '.*');
  const matcher = new RegExp(`^${source}$`);
  return glob(host, path.dirname(pattern), onMissing).flatMap((directory) => {
    const stats = files.stat(directory);
    if (stats && !stats.isDirectory) return [];
    const names = files.list(directory) ?? [];
    if (names.length === 0) onMissing(directory);
    return names.filter((name) => matcher.test(name)).map((name) => path.join(directory, name));
  });
}
