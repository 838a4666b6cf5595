import { requireOwnNode } from '../../agent/own-node.js';
import { Host } from '../../host/host.js';
import { readMachineIds } from '../../host/identity.js';
import { Connection } from '../../kube/connection.js';
import { Credentials } from '../../kube/credentials.js';
import { NodeClient } from '../../kube/node-client.js';
import { NodeMirror } from '../../kube/node-mirror.js';
import { nodeNameFromCredentials } from '../../kube/node-name.js';
import { credentialReader } from './credential-files.js';
import { readThisHost, requireLinux, type FactOptions } from './one-shot.js';
import type { Options } from './options.js';
import type { Settings } from './settings.js';

/** Finds the cluster and the agent's Node, and reads it. */
export async function connect({ kubeconfig, context, nodeName }: Options) {
  const connection = new Connection(
    new Credentials(kubeconfig, { context, readFile: credentialReader() }),
  );
  const name = nodeName ?? (await nodeNameFromCredentials(connection));
  const mirror = new NodeMirror(new NodeClient(connection, name));
  return { connection, mirror, resourceVersion: await mirror.read() };
}

/** Reads this host and its Node, which must exist and be this machine's. */
export async function readHostAndNode(options: Options, settings: Settings, how?: FactOptions) {
  requireLinux();
  const connected = connect(options);
  const node = connected.then(({ mirror }) => mirror.requireNode());
  const fromCluster =
    settings.config.nfdObjects &&
    connected.then(async (reached) =>
      (await import('./cluster-objects.js')).readClusterObjects(
        reached.connection,
        reached.mirror.client.name,
      ),
    );
  const [{ connection, mirror }, , facts] = await Promise.all([
    connected,
    node,
    readThisHost(settings, node, { ...how, fromCluster }),
  ]);
  const ids = await readMachineIds(new Host(settings.probing.host));
  requireOwnNode(ids, mirror.requireNode());
  return { connection, mirror, facts, ids };
}
