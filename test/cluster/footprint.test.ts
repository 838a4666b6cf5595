import fs from 'node:fs';
import { Collection } from '../../src/kube/collection.js';
import { Connection } from '../../src/kube/connection.js';
import { Credentials } from '../../src/kube/credentials.js';
import { listAndWatch } from '../../src/kube/list-and-watch.js';
import { BYTECODE_SPY } from '../helpers/bytecode-spy.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { temporaryFile } from '../helpers/paths.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

test('after it has trimmed its memory, the agent repairs labels and loads stored bytecode', async (t) => {
  const config = temporaryFile(t, '{}', 'config.yaml');
  const { node, start } = await setUp(t);
  // Node.js 24 does not mark a forced collection as one, so this watches the function that forces it.
  const preload = `${BYTECODE_SPY}
    const { runInNewContext } = vm;
    vm.runInNewContext = (name) => (options) => {
      runInNewContext(name)(options);
      console.error('trimmed');
    };`;
  const agent = await start({
    args: ['--config', config],
    env: { NODE_OPTIONS: `--require ${temporaryFile(t, preload, 'spy.cjs')}` },
  });
  await eventually(() => agent.stderr.includes('trimmed'));

  await node.label({ 'hostcaps.dev/arch': null });
  await node.hasLabel('hostcaps.dev/arch', 'amd64');
  fs.writeFileSync(config, 'rules: [{ name: a, labels: { example.com/a: b } }]');
  await node.hasLabel('example.com/a', 'b');
  t.regex(agent.stderr, /trimmed.*bytecode: \S+lib-bufbuild-cel/s);
});

test('a quiet watch is renewed on the same connection, and misses nothing', async (t) => {
  const { cluster } = await setUp(t);
  const connection = new Connection(new Credentials(cluster.adminKubeconfig));
  const path = '/api/v1/namespaces/default/podtemplates';
  const collection = new Collection(connection, path);
  const [ports, names, failures] = [[], [], []];
  const stopping = new AbortController();
  t.teardown(() => stopping.abort());
  const mirror: any = {
    collection: {
      async openWatch(...args: [string, number]) {
        const stream: any = await collection.openWatch(...args);
        ports.push(stream.socket.localPort);
        return stream;
      },
    },
    read: async () => (await cluster.api.get(path)).metadata.resourceVersion,
    apply: ({ object }) => names.push(object.metadata.name),
  };
  void listAndWatch(mirror, {
    signal: stopping.signal,
    silenceLimit: 7300,
    onHealthy() {},
    onFailure: async (error) => void failures.push(error),
  });
  await eventually(() => ports.length === 2);
  const template = { spec: { containers: [{ name: 'a', image: 'a' }] } };
  await cluster.api.post(path, { metadata: { name: 'late' }, template });
  await eventually(() => names.length > 0);
  t.deepEqual([ports[1], names, failures], [ports[0], ['late'], []]);
});
