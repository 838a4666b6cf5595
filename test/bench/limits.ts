// Runs the agent at its documented limits, in a cgroup with the chart's memory limit.
import fs from 'node:fs';
import path from 'node:path';
import { createHostTree } from '../helpers/host-tree.js';
import { afterScript } from '../helpers/namespaces.js';
import {
  badLines,
  fullFiles,
  longLabels,
  rulesOf,
  RUNAWAY,
  shortLabels,
} from '../helpers/overload.js';
import { PROJECT } from '../helpers/paths.js';
import { IMAGE_ENV } from '../helpers/shipped-env.js';
import { eventually } from '../helpers/wait.js';
import { generatedHost } from './large-hosts.js';
import { allowReports, KEY, prepareNode } from './nodes.js';

const values = fs.readFileSync(path.join(PROJECT, 'daemonset/chart/values.yaml'), 'utf8');
const LIMIT_MIB = Number(/limits:\s+memory: (\d+)Mi/.exec(values)[1]);
const LAST_RULE = { name: 'last', labels: { 'example.com/last': 'true' } };
const REPAIRS = 5;

const looping = (n) => `node.labels.exists(k, k.endsWith("-${n}"))`;
const doubling = `["abcd"]${'.map(x, x + x)'.repeat(24)}[0] != ""`;
/** 499 of these come to nearly 128 KiB. */
const long = (n) =>
  `${Array.from({ length: 16 }, (_, m) => `os.id=="${m}"`).join('||')}||${looping(n)}`;

const CASES = {
  '5,000 long labels': () => ({ labels: longLabels(5000) }),
  '500 rules that loop over 5,000 labels': () => ({
    labels: shortLabels(5000),
    rules: rulesOf(499, looping),
  }),
  '500 rules that run away or double a string': () => ({
    rules: rulesOf(499, (n) => (n % 2 ? RUNAWAY : doubling)),
  }),
  '5,000 long labels in 200 files': () => ({ files: fullFiles(200) }),
  '16 files of bad lines': () => ({ files: badLines(16) }),
  'every limit at once': (scope) => ({
    host: generatedHost(scope, 8),
    labels: longLabels(4000),
    rules: rulesOf(499, (n) => [RUNAWAY, doubling][n] ?? long(n)),
    files: { ...fullFiles(200), ...badLines(16) },
  }),
};

/** A child of this process's own cgroup, in version 1 or 2. Making one needs root. */
function cappedGroup(scope) {
  const own = fs.readFileSync('/proc/self/cgroup', 'utf8');
  const v1 = /^\d+:memory:(.*)/m.exec(own)?.[1];
  const parent = v1
    ? `/sys/fs/cgroup/memory${v1}`
    : `/sys/fs/cgroup${path.dirname(/^0::(.*)/m.exec(own)[1])}`;
  const group = fs.mkdtempSync(`${parent}/hostcaps-`);
  scope.teardown(() => eventually(() => (fs.rmdirSync(group), true)));
  fs.writeFileSync(`${group}/${v1 ? 'memory.limit_in_bytes' : 'memory.max'}`, `${LIMIT_MIB}M`);
  const peak = `${group}/${v1 ? 'memory.max_usage_in_bytes' : 'memory.peak'}`;
  return { group, peakMib: () => Number(fs.readFileSync(peak, 'utf8')) / 2 ** 20 };
}

export async function benchLimits(scope, results, cluster) {
  if (process.env.BENCH_UID !== '0')
    return console.log('The part "limits" needs root, to make a cgroup.');
  await allowReports(cluster);
  for (const [name, make] of Object.entries(CASES)) {
    const { files = {}, host = createHostTree(scope), rules = [], ...config } = make(scope);
    host.write(files);
    const { group, peakMib } = cappedGroup(scope);
    const { node, start } = await prepareNode(scope, cluster, {
      host,
      env: IMAGE_ENV,
      config: { ...config, rules: [...rules, LAST_RULE], interval: '1s', report: true },
      wrapper: afterScript('--', 'echo $$ > "$1/cgroup.procs"', group),
    });
    const agent = start();
    const until = (key) =>
      eventually(async () => !agent.running || key in (await node.labels()), {
        timeout: 180_000,
        explain: () => agent.stderr.slice(-2000),
      });
    await until('example.com/last');
    for (let repair = 0; repair < REPAIRS; repair++) {
      await node.label({ [KEY]: null });
      await until(KEY);
    }
    const detail = agent.running ? '' : `it died: ${agent.stderr.slice(-200)}`;
    results.add(`Peak: ${name}`, agent.running ? peakMib() : Infinity, {
      limit: LIMIT_MIB,
      unit: ' MiB',
      detail,
    });
    await agent.stop();
    await node.delete();
  }
}
