import { clusterTests } from '../helpers/cluster-tests.js';
import { FIRMWARE, startAws } from '../helpers/metadata-servers.js';

const { test, setUp } = clusterTests();

const [TIER, MODULE] = ['example.com/tier', 'example.com/module'];
const files = { 'proc/modules': 'nvidia 1 0 - Live 0x0\n' };
const pool = {
  name: 'gpu',
  selector: 'pool=gpu',
  labels: { [TIER]: 'a' },
  rules: [{ name: 'driver', when: '"nvidia" in modules.loaded', labels: { [MODULE]: 'true' } }],
  probes: { disable: ['cloud'] },
};
const config = { removalGrace: '0', pools: [pool] };

test('a Node that joins or leaves a pool gets its settings at once, probes too', async (t) => {
  const metadata = await startAws(t);
  const { node, start, once } = await setUp(t, {
    config,
    metadata,
    files: { ...files, ...FIRMWARE.aws },
    labels: { pool: 'gpu' },
  });
  await once();
  t.like(await node.labels(), { [TIER]: 'a', [MODULE]: 'true' });
  const writes = node.writes();
  await start();
  t.deepEqual([metadata.requests.length, node.writes()], [0, writes]);

  await node.label({ pool: 'cpu' });
  await node.hasLabel('hostcaps.dev/cloud.provider', 'aws');
  t.like(await node.labels(), { [TIER]: undefined, [MODULE]: undefined });
  await node.label({ pool: 'gpu' });
  await node.hasLabel(MODULE, 'true');
  t.like(await node.labels(), { [TIER]: 'a', 'hostcaps.dev/cloud.provider': undefined });
});

test('explain names the pool, on the node and from afar', async (t) => {
  const { node, once, run, operate } = await setUp(t, { config, files, labels: { pool: 'gpu' } });
  await once();
  t.regex((await operate('explain', MODULE, '--node-name', node.name)).stdout, /rule:gpu\/driver/);
  t.regex((await run({ args: ['explain', TIER] })).stdout, /source: +pool:gpu/);
});
