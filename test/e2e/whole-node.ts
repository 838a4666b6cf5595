import fs from 'node:fs';
import path from 'node:path';
import { startControlPlane } from '../helpers/control-plane.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { findOnPath, temporaryFile } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { TestNode } from '../helpers/test-node.js';
import { CONTROL_PLANE, findTools } from '../helpers/tools.js';
import { eventually } from '../helpers/wait.js';
import { BUSYBOX_IMAGE } from './image.js';
import { NODE_TOOLS, requireSandbox, sh } from './tools.js';

// Both are set up by sandbox.sh.
const NODE_ADDRESS = '192.0.2.1';
const API_SERVICE = { address: '10.96.0.1', port: 443 };

const containerdConfig = (runc) => `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${BUSYBOX_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes]
runc = { runtime_type = "io.containerd.runc.v2", options = { BinaryName = "${runc}" } }
crun = { runtime_type = "io.containerd.runc.v2", options = { BinaryName = "crun" } }
runsc = { runtime_type = "io.containerd.runsc.v1" }
`;

// With one mapped user there is no tty group, no other group and no device control.
const ROOTLESS_RUNC = `#!${process.execPath}
const fs = require('node:fs');
const args = process.argv.slice(2);
if (args.includes('--bundle')) {
  const file = args[args.indexOf('--bundle') + 1] + '/config.json';
  const spec = JSON.parse(fs.readFileSync(file));
  for (const mount of spec.mounts) mount.options = mount.options?.filter((option) => option !== 'gid=5');
  delete spec.process.user.additionalGids;
  delete spec.linux.resources.devices;
  fs.writeFileSync(file, JSON.stringify(spec));
}
process.exit(require('node:child_process').spawnSync('${findOnPath('runc')}', args, { stdio: 'inherit' }).status);
`;

/** A control plane, containerd and a kubelet, with no network plugin. The node is tainted. */
export async function startWholeNode(t, { rootless = false, kubeletArgs = [] } = {}) {
  requireSandbox();
  const tools = findTools(NODE_TOOLS);
  const cluster = await startControlPlane(t, findTools(CONTROL_PLANE), API_SERVICE);
  const asAdmin = ['--kubeconfig', cluster.adminKubeconfig];
  const kubectl = (...args) => sh(tools.kubectl, [...asAdmin, ...args]);
  const component = [...asAdmin, '--leader-elect=false', '--secure-port=0'];
  startProcess(t, tools['kube-scheduler'], component);
  startProcess(t, tools['kube-controller-manager'], [
    ...component,
    `--root-ca-file=${cluster.authority.certFile}`,
    `--service-account-private-key-file=${path.join(path.dirname(cluster.adminKubeconfig), 'signing.key')}`,
  ]);

  const runc = rootless ? temporaryFile(t, ROOTLESS_RUNC, 'runc.cjs') : 'runc';
  if (rootless) fs.chmodSync(runc, 0o755);
  fs.mkdirSync('/etc/containerd', { recursive: true });
  fs.writeFileSync('/etc/containerd/config.toml', containerdConfig(runc));
  const startContainerd = async () => {
    const daemon = startProcess(t, 'containerd', []);
    await eventually(() => daemon.stderr.includes('successfully booted'), {
      explain: () => daemon.stderr,
    });
    return daemon;
  };
  const containerd = await startContainerd();
  for (const archive of process.env.IMAGE_ARCHIVES.split(':'))
    await sh('ctr', ['-n', 'k8s.io', 'images', 'import', archive]);

  const node = new TestNode(cluster, 'worker');
  const config = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { x509: { clientCAFile: cluster.authority.certFile } },
    cgroupDriver: 'cgroupfs',
    protectKernelDefaults: true,
    makeIPTablesUtilChains: false,
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'memory.available': '100Mi' },
    resolvConf: '',
    failSwapOn: false,
    nodeStatusUpdateFrequency: '2s',
    featureGates: { KubeletInUserNamespace: rootless },
    registerWithTaints: [{ key: 'nvidia.com/gpu', value: 'true', effect: 'NoSchedule' }],
  };
  const kubeconfig = kubeletKubeconfig(cluster, node.name);
  const startKubelet = (...args) =>
    startProcess(t, tools.kubelet, [
      `--config=${temporaryFile(t, JSON.stringify(config))}`,
      `--kubeconfig=${kubeconfig}`,
      `--hostname-override=${node.name}`,
      `--node-ip=${NODE_ADDRESS}`,
      ...args,
    ]);
  const kubelet = startKubelet(...kubeletArgs);
  await eventually(() => node.get(), {
    timeout: 60_000,
    explain: () => kubelet.stderr.slice(-3000),
  });

  const explain = async () =>
    `${await kubectl('get', 'pods,events', '-A')}\n${await kubectl('logs', '-n', 'kube-system', 'ds/hostcaps').catch(String)}`;
  return {
    cluster,
    node,
    kubeconfig,
    kubelet,
    startKubelet,
    containerd,
    startContainerd,
    kubectl,
    apply: (manifest) =>
      sh(tools.kubectl, [...asAdmin, 'apply', '-f', '-'], {
        input: typeof manifest === 'string' ? manifest : JSON.stringify(manifest),
      }),
    until: (check) => eventually(check, { timeout: 90_000, explain }),
    rolledOut: () =>
      kubectl('rollout', 'status', '-n', 'kube-system', 'ds/hostcaps', '--timeout=90s').catch(
        async (cause) => {
          throw new Error(await explain(), { cause });
        },
      ),
    /** Creates a pod that needs no network plugin and tolerates the node. */
    async createPod(name, spec = {}, container = {}) {
      const pods = '/api/v1/namespaces/default/pods';
      const tolerations = ['nvidia.com/gpu', 'node.kubernetes.io/not-ready'].map((key) => ({
        key,
        operator: 'Exists',
      }));
      const containers = [{ name: 'main', image: BUSYBOX_IMAGE, ...container }];
      await cluster.api.post(pods, {
        metadata: { name },
        spec: { hostNetwork: true, tolerations, containers, ...spec },
      });
      return async () => (await cluster.api.get(`${pods}/${name}`)).status;
    },
  };
}
