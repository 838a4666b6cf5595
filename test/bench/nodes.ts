import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { UNIT_ENV } from '../helpers/shipped-env.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { PROJECT } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { programCommand } from '../helpers/program.js';
import { installReportCrd } from '../helpers/reports.js';
import { applyRights } from '../helpers/rights.js';
import { TestNode } from '../helpers/test-node.js';
import { eventually } from '../helpers/wait.js';

export const KEY = 'hostcaps.dev/kernel.version';
export const isLabelled = (labels) => KEY in labels;

// As large as a kubelet's Node gets: it lists 50 images.
export const KUBELET_STATUS = {
  images: Array.from({ length: 50 }, (_, index) => ({
    names: [
      `example.com/team/image-${index}@sha256:${'0'.repeat(64)}`,
      `example.com/team/image-${index}:v1`,
    ],
    sizeBytes: 1e8,
  })),
};

const SINCE = '2026-01-01T00:00:00Z';
const CAPACITY = { cpu: '64', memory: '527988292Ki', 'ephemeral-storage': '900Gi', pods: '110' };

/** All that a kubelet reports. `id` is 32 hex digits. */
export function kubeletStatus(name, id, resources, kernelVersion) {
  return {
    ...KUBELET_STATUS,
    capacity: { ...CAPACITY, ...resources },
    allocatable: { ...CAPACITY, ...resources },
    addresses: [{ type: 'Hostname', address: name }],
    conditions: ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
      type,
      status: type === 'Ready' ? 'True' : 'False',
      reason: `Kubelet${type}`,
      message: `kubelet is posting its ${type} status`,
      lastHeartbeatTime: SINCE,
      lastTransitionTime: SINCE,
    })),
    nodeInfo: {
      machineID: id,
      systemUUID: id,
      bootID: id,
      kernelVersion,
      osImage: 'Ubuntu 24.04 LTS',
      containerRuntimeVersion: 'containerd://2.1.4',
      kubeletVersion: 'v1.34.1',
      operatingSystem: 'linux',
      architecture: 'amd64',
    },
  };
}

let count = 0;

export async function createNode(cluster) {
  const node = new TestNode(cluster, `bench-${count++}`);
  await node.create({}, KUBELET_STATUS);
  return node;
}

/** A new Node, and the command for its agent on this machine, as the systemd unit starts it. */
export async function prepareNode(scope, cluster, { args = [], env = {}, ...options }: any = {}) {
  const node = await createNode(cluster);
  const command = await programCommand(scope, {
    host: 'this machine',
    args: ['--kubeconfig', kubeletKubeconfig(cluster, node.name), ...args],
    env: { ...UNIT_ENV, ...env },
    ...options,
  });
  return { node, command, start: () => startProcess(scope, ...command) };
}

export function watched(node) {
  return eventually(() => node.requests().some(({ verb }) => verb === 'watch'));
}

export function heartbeat(node, beat) {
  const lastHeartbeatTime = new Date(beat * 1000).toISOString();
  return node.patchStatus({ conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime }] });
}

/** The chart turns reports on. These agents have kubelets' credentials, which need the rights for that. */
export async function allowReports(cluster) {
  await installReportCrd(cluster);
  await applyRights(
    cluster,
    loadAll(fs.readFileSync(path.join(PROJECT, 'systemd/reports.yaml'), 'utf8')),
  );
}
