import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { programCommand } from '../helpers/program.js';
import { timeToExit } from './measure.js';

export const manyLabels = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`example.com/label-${index}`, `value-${index}`]),
  );

export async function benchPrint(scope, results) {
  const time = async (name, options, limit?) => {
    const command = await programCommand(scope, options);
    await results.time(name, { limit }, () => timeToExit(...command));
  };
  for (const format of ['table', 'labels', 'json', 'yaml'])
    await time(
      `--print -o ${format}`,
      { host: 'this machine', args: ['--print', '-o', format] },
      2,
    );

  const handlers = Array.from({ length: 200 }, (_, index) => `handler-${index}`);
  const host = createHostTree(scope, {
    'etc/containerd/config.toml': containerdConfig('runc', ...handlers),
    'usr/bin/containerd-shim-runc-v2': '',
  });
  await time('--print, 200 handlers', { host, args: ['--print'] });
  for (const count of [5, 500, 5000]) {
    await time(`--print, ${count} labels in the config`, {
      host: 'this machine',
      config: { labels: manyLabels(count) },
      args: ['--print'],
    });
  }
}
