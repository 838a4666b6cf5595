// Starts the agent as the chart does: the image's environment, the manifest's config, a
// ServiceAccount's token, the host under /host, and health checks.
import fs from 'node:fs';
import path from 'node:path';
import { load, loadAll } from 'js-yaml';
import { createServiceAccount } from '../helpers/identities.js';
import { IMAGE_ENV } from '../helpers/shipped-env.js';
import { PROJECT } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { programCommand } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { freePorts } from '../helpers/servers.js';
import { createNode } from './nodes.js';

const manifest: any[] = loadAll(
  fs.readFileSync(path.join(PROJECT, 'daemonset/hostcaps.yaml'), 'utf8'),
);
const ofKind = (kind) => manifest.find((object) => object?.kind === kind);
const SECRETS = '/run/secrets/kubernetes.io/serviceaccount';
const NFD_RIGHTS = {
  apiGroups: ['nfd.k8s-sigs.io'],
  resources: ['nodefeaturerules', 'nodefeatures'],
  verbs: ['list', 'watch'],
};

const [container] = ofKind('DaemonSet').spec.template.spec.containers;
export const HEALTH_CHECKS = [container.livenessProbe, container.readinessProbe].map(
  ({ httpGet, periodSeconds }) => ({ path: httpGet.path, period: periodSeconds * 1000 }),
);

/** Makes $1 the root. It has all of this machine's folders but /run, and the pod's mounts under /host. */
export const POD_ROOT_SCRIPT = `
  mount -t tmpfs tmpfs "$1"
  for entry in /*; do
    if [ -L "$entry" ]; then cp -P "$entry" "$1"
    elif [ -d "$entry" ]; then
      mkdir "$1$entry"
      [ "$entry" = /run ] || mount --rbind "$entry" "$1$entry"
    fi
  done
  for entry in proc sys etc usr run/systemd/units run/udev/data; do
    mkdir -p "$1/host/$entry"
    [ ! -d "/$entry" ] || mount --rbind "/$entry" "$1/host/$entry"
  done
  cd "$1"
  mkdir .old
  pivot_root . .old
  umount -l .old
  cd "$OLDPWD"`;

/** Gives the cluster the chart's CRD and account, and the pods that account's token. */
export async function installChart(cluster) {
  await installReportCrd(cluster);
  const rules = [...ofKind('ClusterRole').rules, NFD_RIGHTS];
  const account = await createServiceAccount(cluster, 'hostcaps', rules);
  fs.mkdirSync(SECRETS, { recursive: true });
  fs.writeFileSync(`${SECRETS}/token`, await account.token());
  fs.copyFileSync(cluster.authority.certFile, `${SECRETS}/ca.crt`);
}

/** A new Node, and the command for its pod. `config` adds to the chart's own. */
export async function preparePod(
  scope,
  cluster,
  { config = {}, args = [], env = {}, ...options }: any = {},
) {
  const node = await createNode(cluster);
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  // Not in the temporary folder, whose every change would wake the agent's watch on this file.
  const configFile = `${fs.mkdtempSync('/run/config-')}/config.yaml`;
  const chartConfig = load(ofKind('ConfigMap').data['config.yaml']) as object;
  fs.writeFileSync(configFile, JSON.stringify({ ...chartConfig, ...config }));
  const command = await programCommand(scope, {
    host: { root: '/host', isMounted: true },
    args: ['--config', configFile, '--listen', address, ...args],
    env: {
      ...IMAGE_ENV,
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: String(cluster.port),
      NODE_NAME: node.name,
      ...env,
    },
    ...options,
  });
  return { node, address, command, start: () => startProcess(scope, ...command) };
}

// CommonJS and no flags: the least that Node.js can do with one watch and the same checks.
const FLOOR = `
const fs = require('node:fs');
const [address, port, name] = process.argv.slice(1);
require('node:http')
  .createServer((_, response) => response.end('ok\\n'))
  .listen(address.split(':')[1], '127.0.0.1');
const options = {
  ca: fs.readFileSync('${SECRETS}/ca.crt'),
  headers: {
    authorization: 'Bearer ' + fs.readFileSync('${SECRETS}/token'),
    'user-agent': 'hostcaps/floor',
  },
};
const url = 'https://127.0.0.1:' + port + '/api/v1/nodes?watch=1&allowWatchBookmarks=true';
require('node:https').get(url + '&fieldSelector=metadata.name=' + name, options, (watch) => watch.resume());`;

export async function prepareFloor(scope, cluster) {
  const node = await createNode(cluster);
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const args = ['-e', FLOOR, address, String(cluster.port), node.name];
  return { node, address, start: () => startProcess(scope, process.execPath, args, { env: {} }) };
}

/** Asks as a kubelet does, each time on a new connection, until the scope ends. */
export function keepChecking(scope, address, checks = HEALTH_CHECKS) {
  for (const check of checks) {
    const ask = async () =>
      (await fetch(`http://${address}${check.path}`, { headers: { connection: 'close' } })).text();
    const timer = setInterval(ask, check.period);
    scope.teardown(() => clearInterval(timer));
  }
}
