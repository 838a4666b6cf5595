// The two ways to run the built program in a guest.
import fs from 'node:fs';
import { findObject, renderChart } from '../../helpers/chart.js';
import { createServiceAccount, kubeletCertificate } from '../../helpers/identities.js';
import { API_SERVER } from './machines.js';

const PROGRAM = ['/nodejs/bin/node', '/app/hostcaps.cjs'];
// The metadata server is the guest's own, and nothing listens on the socket.
const FLAGS = '--cloud none --metadata-url http://127.0.0.1:8080 --cri-socket /run/none.sock';
const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

let count = 0;

/** Each writes what it needs into `directory`, and resolves to a shell command. */
export const WAYS = {
  /** Under crun, with the user, mounts, variables and memory limit of the chart's DaemonSet. */
  async pod(guest, { directory, args, cluster, nodeName }) {
    const id = `hostcaps-${count++}`;
    const spec = containerSpec(directory, `/kubepods/${id}`, args, nodeName);
    if (cluster) {
      const account = await createServiceAccount(cluster, nodeName);
      await guest.write(`${directory}/account/token`, await account.token());
      await guest.write(`${directory}/account/ca.crt`, authorityOf(cluster));
      spec.mounts.push(readOnly(`${directory}/account`, ACCOUNT));
      spec.process.env.push(
        `KUBERNETES_SERVICE_HOST=${API_SERVER.address}`,
        `KUBERNETES_SERVICE_PORT=${API_SERVER.port}`,
      );
    }
    await guest.write(`${directory}/config.json`, JSON.stringify(spec));
    return `crun run --bundle ${directory} ${id}`;
  },

  /** On the host itself, with a kubelet's credentials. */
  async root(guest, { directory, args, cluster, nodeName }) {
    const flags = [...args, '--config', `${directory}/config/config.yaml`];
    if (cluster) {
      await guest.write(`${directory}/ca.crt`, authorityOf(cluster));
      await guest.write(`${directory}/client.pem`, kubeletCertificate(cluster, nodeName).pem);
      const file = cluster.kubeconfig(
        nodeName,
        { 'client-certificate': 'client.pem', 'client-key': 'client.pem' },
        { 'certificate-authority': 'ca.crt' },
      );
      await guest.write(`${directory}/kubeconfig`, fs.readFileSync(file, 'utf8'));
      flags.push('--kubeconfig', `${directory}/kubeconfig`);
    }
    return [...PROGRAM.map((file) => `/image${file}`), ...flags].join(' ');
  },
};

async function prepare(guest, way, { config = {}, args = [], ...rest }: any) {
  const directory = `/run/agent-${count++}`;
  await guest.write(`${directory}/config/config.yaml`, JSON.stringify(config));
  const flags = [...FLAGS.split(' '), ...args];
  return { directory, command: await WAYS[way](guest, { directory, args: flags, ...rest }) };
}

/** The output of `--print -o json`. */
export async function print(guest, way, config = {}, ...flags) {
  const args = ['--print', '-o', 'json', ...flags];
  return guest.json((await prepare(guest, way, { config, args })).command);
}

/** Starts an agent that ends with the guest. Resolves to a function that gives its log. */
export async function startAgent(guest, way, options) {
  const { directory, command } = await prepare(guest, way, options);
  await guest.run(`${command} >${directory}/log 2>&1 &`);
  return () => guest.run(`cat ${directory}/log`);
}

const authorityOf = (cluster) => fs.readFileSync(cluster.authority.certFile, 'utf8');

const readOnly = (source, destination) => ({
  type: 'bind',
  source,
  destination,
  options: ['rbind', 'rprivate', 'ro'],
});

/** What a kubelet and containerd make of the pod, but for the seccomp and AppArmor profiles. */
function containerSpec(directory, cgroupsPath, args, nodeName = 'none') {
  const pod = findObject(renderChart(), 'DaemonSet').spec.template.spec;
  const [{ env, resources, securityContext, volumeMounts }] = pod.containers;
  const { runAsUser: uid, runAsGroup: gid } = pod.securityContext;
  const sourceOf = (name) =>
    pod.volumes.find((volume) => volume.name === name).hostPath?.path ?? `${directory}/config`;
  const namespaces = ['mount', 'cgroup', 'pid', 'ipc'];
  return {
    ociVersion: '1.0.2',
    root: { path: '/image', readonly: securityContext.readOnlyRootFilesystem },
    process: {
      args: [...PROGRAM, ...args],
      env: env.map(({ name, value = nodeName }) => `${name}=${value}`),
      cwd: '/',
      user: { uid, gid },
      capabilities: {},
      noNewPrivileges: !securityContext.allowPrivilegeEscalation,
    },
    mounts: [
      { type: 'proc', source: 'proc', destination: '/proc' },
      { type: 'tmpfs', source: 'tmpfs', destination: '/dev', options: ['mode=755'] },
      { type: 'sysfs', source: 'sysfs', destination: '/sys', options: ['ro'] },
      { type: 'cgroup', source: 'cgroup', destination: '/sys/fs/cgroup', options: ['ro'] },
      ...volumeMounts.map(({ name, mountPath }) => readOnly(sourceOf(name), mountPath)),
    ],
    linux: {
      cgroupsPath,
      namespaces: namespaces.map((type) => ({ type })),
      resources: { memory: { limit: Number(/^(\d+)Mi$/.exec(resources.limits.memory)[1]) << 20 } },
      maskedPaths: ['/proc/acpi', '/proc/kcore', '/proc/keys', '/proc/scsi', '/sys/firmware'],
      readonlyPaths: ['/proc/bus', '/proc/fs', '/proc/irq', '/proc/sys'],
    },
  };
}
