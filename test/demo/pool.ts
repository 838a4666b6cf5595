// A pool of four made-up GPU servers, and the questions that the README asks of it.
import { bigServer, gpuAddress } from '../helpers/big-server.js';
import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { TestNode } from '../helpers/test-node.js';
import { createWorkload } from '../helpers/workloads.js';

const HOSTS = {
  'gpu-1': {},
  'gpu-2': {},
  'gpu-3': { [`sys/bus/pci/devices/${gpuAddress(7)}`]: null },
  'gpu-4': { 'proc/sys/kernel/osrelease': '5.15.0-119-generic\n' },
};
const NEW_CONFIG = `report: true
rules:
  - name: old-kernel
    when: compareVersions(kernel.version, "6.8") < 0
    taints: [{ key: example.com/old-kernel, effect: NoSchedule }]
`;

/** Resolves to each question's command line and output. */
export async function askAboutPool(scope, cluster) {
  const run = (options, ...args) =>
    runProgram(scope, { ...options, args: [...args, '--kubeconfig', cluster.adminKubeconfig] });
  await installReportCrd(cluster);
  for (const [name, files] of Object.entries(HOSTS)) {
    const node = new TestNode(cluster, name);
    await node.create(
      { pool: 'gpu' },
      { nodeInfo: { containerRuntimeVersion: 'containerd://1.7.27' } },
    );
    await node.setTaints(null);
    const host = createHostTree(scope, {
      ...bigServer({ devices: 12, modules: 5, builtIn: 5 }),
      'etc/containerd/config.toml': containerdConfig('runc'),
      ...files,
    });
    await run({ host, config: { report: true } }, '--once', '--node-name', name);
  }
  await createWorkload(scope, cluster, 'deployments', 'trainer', {
    nodeSelector: { 'gpu.hostcaps.dev/nvidia-h100': '8' },
  });

  const [host, file] = [createHostTree(scope), temporaryFile(scope, NEW_CONFIG, 'config.yaml')];
  const answers = [];
  for (const line of ['plan -f config.yaml', 'why deploy/trainer', 'drift --by pool']) {
    const args = line.split(' ').map((word) => (word === 'config.yaml' ? file : word));
    const { stdout, stderr } = await run({ host }, ...args);
    if (!stdout) throw new Error(`hostcaps ${line} gave no answer: ${stderr}`);
    answers.push([`hostcaps ${line}`, stdout.trimEnd()]);
  }
  return answers;
}
