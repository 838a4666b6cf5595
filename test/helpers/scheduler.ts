import { json } from 'node:stream/consumers';
import { temporaryFile } from './paths.js';
import { startProcess } from './processes.js';
import { startHttpServer } from './servers.js';

const QPS = 1000;

/**
 * A real kube-scheduler that places nothing. It shows an extender the Nodes that passed all its
 * filters, and the extender notes them, by the pod's name, and turns them all down.
 */
export async function startScheduler(t, tools, cluster) {
  const feasible = new Map<string, string[]>();
  const extender = await startHttpServer(t, async (request, response) => {
    const { Pod, NodeNames } = (await json(request)) as any;
    feasible.set(Pod.metadata.name, NodeNames.toSorted());
    response.end(JSON.stringify({ NodeNames: [] }));
  });
  const config = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    clientConnection: { kubeconfig: cluster.adminKubeconfig, qps: QPS, burst: QPS },
    leaderElection: { leaderElect: false },
    percentageOfNodesToScore: 100,
    profiles: [{ plugins: { postFilter: { disabled: [{ name: '*' }] } } }],
    extenders: [{ urlPrefix: extender.url, filterVerb: 'filter', nodeCacheCapable: true }],
  };
  const args = [`--config=${temporaryFile(t, JSON.stringify(config))}`, '--secure-port=0'];
  return { feasible, process: startProcess(t, tools['kube-scheduler'], args) };
}

export function startDaemonSetController(t, tools, cluster) {
  return startProcess(t, tools['kube-controller-manager'], [
    `--kubeconfig=${cluster.adminKubeconfig}`,
    '--controllers=daemonset',
    '--leader-elect=false',
    '--secure-port=0',
    `--kube-api-qps=${QPS}`,
    `--kube-api-burst=${QPS}`,
  ]);
}
