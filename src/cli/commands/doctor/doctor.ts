import { EMPTY_NODE } from '../../../model/node.js';
import { printable } from '../../../model/text.js';
import { evaluate } from '../../../plan/evaluate.js';
import type { Command } from '../../inputs/command.js';
import { readClusterObjects } from '../../inputs/cluster-objects.js';
import { readThisHost, requireLinux } from '../../inputs/one-shot.js';
import { loadSettings } from '../../inputs/settings.js';
import { show } from '../../render/output.js';
import { paint } from '../../render/terminal.js';
import type { Check } from './check.js';
import { checkAccess, checkWrites } from './cluster.js';
import { checkHost } from './host.js';
import { checkObjects } from './objects.js';
import { checkReport } from './report.js';

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

export const doctor: Command = async (options) => {
  requireLinux();
  const settings = await loadSettings(options);
  const access = checkAccess(options, settings);
  const node = access.then(({ reached }) => reached?.node);
  const fromCluster =
    settings.config.nfdObjects &&
    access.then(({ reached }) =>
      reached ? readClusterObjects(reached.fleet.connection, reached.node.name) : new Map(),
    );
  const [{ checks: accessChecks, reached }, facts] = await Promise.all([
    access,
    readThisHost(settings, node, { fromCluster }),
  ]);
  const plan = evaluate(facts, settings.config, reached?.node ?? EMPTY_NODE);
  const checks = [
    ...checkHost(settings.probing.host, plan.sources),
    ...accessChecks,
    ...(reached ? await checkObjects(reached.fleet, facts) : []),
    ...(reached ? await checkWrites(reached, plan) : []),
    ...(reached && settings.config.report ? [await checkReport(reached.fleet, reached.node)] : []),
  ];

  await show(options, { checks }, () => {
    const width = Math.max(...checks.map(({ name }) => printable(name).length)) + 2;
    const line = ({ name, result, detail, remedy }: Check) =>
      `${paint(COLOURS[result], result.padEnd(6))}${printable(name).padEnd(width)}${printable(detail)}\n${remedy ? `${' '.repeat(6 + width)}${printable(`Remedy: ${remedy}`)}\n` : ''}`;
    return checks.map(line).join('');
  });
  return checks.some(({ result }) => result === 'fail') ? 1 : 0;
};
