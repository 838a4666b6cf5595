import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { startControlPlane } from '../helpers/control-plane.js';
import { containerdConfig, link } from '../helpers/host-tree.js';
import { kubeletCertificate } from '../helpers/identities.js';
import { PROGRAM, PROJECT } from '../helpers/paths.js';
import { Scope } from '../helpers/scope.js';
import { TestNode } from '../helpers/test-node.js';
import { CONTROL_PLANE, findTools } from '../helpers/tools.js';
import { eventually, sleep } from '../helpers/wait.js';
import { bootMachine, selfContainedKubeconfig } from './systemd-machine.js';
import { requireSandbox, sh } from './tools.js';

const ARCH = 'hostcaps.dev/arch';
const UNITS = ['hostcaps.service', 'hostcaps-once.service', 'hostcaps-once.timer'];
const shipped = (name) => fs.readFileSync(path.join(PROJECT, 'systemd', name), 'utf8');
const scope = new Scope();
let cluster, node, machine, inside, systemctl, show;

test.before(async () => {
  requireSandbox();
  cluster = await startControlPlane(scope, findTools(CONTROL_PLANE));
  node = new TestNode(cluster, 'metal');
  await node.create();

  machine = await bootMachine(scope, {
    ...Object.fromEntries(UNITS.map((name) => [`etc/systemd/system/${name}`, shipped(name)])),
    'etc/containerd/config.toml': containerdConfig('runc'),
    'etc/hostcaps/config.yaml': shipped('config.yaml'),
    'etc/hostcaps/hostcaps.env': `${shipped('hostcaps.env')}HOSTCAPS_LISTEN=127.0.0.1:9753\n`,
    'local/bin/hostcaps': link('../lib/hostcaps/hostcaps.cjs'),
  });
  ({ inside, systemctl, show } = machine);
  fs.cpSync(path.dirname(PROGRAM), `${machine.root}/local/lib/hostcaps`, { recursive: true });
  fs.cpSync(process.execPath, `${machine.root}/local/bin/node`);
});
test.afterEach.always(async (t) => t.passed || t.log(await machine.journal()));
test.after.always(() => scope.close());

test('starts before the kubelet has credentials, then labels the Node with them', async (t) => {
  await systemctl('start', 'hostcaps');
  t.regex(
    await show('hostcaps', 'StatusText'),
    /^Waiting: kubeconfig .*kubelet.conf does not exist/,
  );

  // As in TLS bootstrap: the kubeconfig first, and the certificate when it has been approved.
  const certificate = '/var/lib/kubelet/pki/kubelet-client-current.pem';
  const user = { 'client-certificate': certificate, 'client-key': certificate };
  machine.write({
    'etc/kubernetes/ca.crt': fs.readFileSync(cluster.authority.certFile),
    'etc/kubernetes/kubelet.conf': fs.readFileSync(
      cluster.kubeconfig('unit', user, { 'certificate-authority': 'ca.crt' }),
    ),
  });
  await eventually(async () => (await show('hostcaps', 'StatusText')).includes(certificate));
  machine.write({ [certificate]: kubeletCertificate(cluster, node.name).pem });
  fs.chmodSync(machine.root + certificate, 0o600);

  await node.hasLabel('hostcaps.dev/os.id', 'metal-os');
  await eventually(async () => (await show('hostcaps', 'StatusText')) === 'The Node is up to date');
  t.is(node.writes('system:node:metal'), 1);
  t.is(await show('hostcaps', 'NRestarts'), '0');
  t.true((await fetch('http://127.0.0.1:9753/readyz')).ok);
});

/** Runs --print under the shipped unit's settings, as print.service. */
async function printUnderUnit(flags = '') {
  const settings = shipped('hostcaps.service').replace(
    /^(Type|Restart|ExecReload|ExecStart)=.*/gm,
    '',
  );
  const command = `Type=oneshot\nExecStart=/usr/bin/env hostcaps --print -o json ${flags}\nStandardOutput=truncate:/printed.json`;
  machine.write({
    'etc/systemd/system/print.service': settings.replace('[Service]', `[Service]\n${command}`),
  });
  await systemctl('daemon-reload');
  await systemctl('start', 'print');
  return JSON.parse(await inside('cat', '/printed.json'));
}

test('its sandbox changes no label and no fact', async (t) => {
  const confined = await printUnderUnit();
  const unconfined = JSON.parse(await inside('hostcaps', '--print', '-o', 'json'));
  const { services } = confined.facts;
  services.running = services.running.filter((name) => name !== 'print');
  t.deepEqual(confined, unconfined);
  t.deepEqual(await node.labels(), unconfined.labels);
});

const NAMING_RULES = JSON.stringify({
  rules: [
    { name: 'sysctls', when: '["net.ipv4.ip_forward", "kernel.shmmax"].all(k, k in sysctl)' },
    {
      name: 'paths',
      when: '["/etc/passwd", "/etc/none", "/dev/marker", "/tmp/marker"].all(p, pathExists(p))',
    },
  ],
});

/** As in the chart's pod: another user, namespaces of its own, and the host's folders under /host. */
const AS_POD = `
  for folder in proc sys etc usr; do mkdir -p /host/$folder; mount --rbind /$folder /host/$folder; done
  unshare --pid --ipc --cgroup --fork --mount-proc setpriv --reuid=65532 --regid=65532 --clear-groups \\
    env KUBERNETES_SERVICE_HOST=127.0.0.1 hostcaps --print -o json --host-root /host --cloud none --config /rules.json`;

async function factsInPod(preparation = '') {
  fs.chmodSync(machine.root, 0o755);
  machine.write({ 'rules.json': NAMING_RULES });
  return JSON.parse(await inside('unshare', '--mount', 'sh', '-ec', preparation + AS_POD)).facts;
}

test("under the unit, a rule sees the host's sysctls, and is not misled by its private folders", async (t) => {
  machine.write({ 'rules.json': NAMING_RULES });
  await inside('touch', '/dev/marker', '/tmp/marker');
  // This setting belongs to the machine's own IPC namespace.
  await inside('sh', '-c', 'echo 123456789 >/whole-proc/sys/kernel/shmmax');
  const { facts } = await printUnderUnit('--config /rules.json');
  t.deepEqual(facts.paths, { found: ['/etc/passwd'], missing: ['/etc/none'] });
  t.regex(Object.values(facts.sysctl.values).join(), /^123456789,[01]$/);
});

test('under the unit, a stopped service does not count for the processes that it left', async (t) => {
  const isRunning = async () => (await printUnderUnit()).facts.services.running.includes('leaver');
  machine.write({
    'etc/systemd/system/leaver.service':
      "[Service]\nKillMode=process\nExecStart=/bin/sh -c 'sleep 600 & exec sleep 600'\n",
  });
  await systemctl('start', 'leaver');
  t.true(await isRunning());
  await systemctl('stop', 'leaver');
  const left = await inside('sh', '-c', 'grep -l leaver.service /proc/[0-9]*/cgroup');
  t.false(await isRunning());
  await inside('sh', '-c', `kill ${left.split('/')[2]}`);
});

test('a pod sees which services run, and takes none of its own sysctls for those of the host', async (t) => {
  await inside('systemd-run', '--unit=iscsid', '--slice=storage', 'sleep', '600');
  await inside('systemd-run', '--unit=exited', '--remain-after-exit', '-p', 'Type=oneshot', 'true');
  const { services, sysctl } = await factsInPod();
  t.deepEqual(services.running, ['hostcaps', 'iscsid', 'systemd-journald']);
  t.is(sysctl.values['kernel.shmmax'], null);
  t.regex(sysctl.values['net.ipv4.ip_forward'], /^[01]$/);
  await systemctl('stop', 'iscsid');
  t.deepEqual((await factsInPod()).services.running, ['hostcaps', 'systemd-journald']);
});

test('so does a pod under cgroup v1, whether or not tasks are counted', async (t) => {
  const { services } = await factsInPod(`
    mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir systemd pids
    mount -t cgroup -o none,name=systemd cgroup systemd; mount -t cgroup -o pids cgroup pids
    for name in counted uncounted exited; do mkdir -p systemd/system.slice/$name.service; done
    mkdir -p pids/system.slice/counted.service systemd/kubepods/pod
    sleep 600 >/dev/null & counted=$!
    sleep 600 >/dev/null & uncounted=$!
    trap 'kill $counted $uncounted' EXIT
    for tree in systemd pids; do echo $counted >$tree/system.slice/counted.service/cgroup.procs; done
    echo $uncounted >systemd/system.slice/uncounted.service/cgroup.procs
    echo $$ >systemd/kubepods/pod/cgroup.procs`);
  t.deepEqual(services.running, ['counted', 'uncounted']);
});

test("the running agent shares the namespaces that hold the host's sysctls", async (t) => {
  const namespacesOf = (pid) =>
    inside('readlink', ...['ipc', 'net', 'uts'].map((kind) => `/proc/${pid}/ns/${kind}`));
  t.is(await namespacesOf(await show('hostcaps', 'MainPID')), await namespacesOf(1));
});

test('a new handler is labelled only once systemd has started containerd again', async (t) => {
  const HANDLER = 'runtime.hostcaps.dev/crun';
  // Only the unit matters, since the agent has no socket to ask here.
  const standIn = '[Service]\nExecStart=sleep 600\nRestart=always\n';
  machine.write({ 'etc/systemd/system/containerd.service': standIn });
  await systemctl('daemon-reload');
  await systemctl('start', 'containerd');
  await sleep(11_000);
  machine.write({ 'etc/containerd/config.toml': containerdConfig('runc', 'crun') });
  await systemctl('daemon-reload');
  await systemctl('restart', 'hostcaps');
  await eventually(async () => (await node.status()).sources.runtime.state === 'unavailable');
  t.like(await node.labels(), { 'runtime.hostcaps.dev/runc': 'true', [HANDLER]: undefined });

  // NVIDIA's toolkit applies its config in this way.
  const pid = await show('containerd', 'MainPID');
  await inside('sh', '-c', `kill -HUP ${pid}`);
  await eventually(async () => ![pid, '0'].includes(await show('containerd', 'MainPID')));
  await systemctl('restart', 'hostcaps');
  await node.hasLabel(HANDLER, 'true');
  await systemctl('stop', 'containerd');
});

test('reloads in place, comes back after a crash, and stops cleanly', async (t) => {
  const pid = await show('hostcaps', 'MainPID');
  machine.write({ 'etc/hostcaps/config.yaml': 'labels: { example.com/rack: r12 }' });
  await systemctl('reload', 'hostcaps');
  await node.hasLabel('example.com/rack', 'r12');
  t.is(await show('hostcaps', 'MainPID'), pid);

  await inside('sh', '-c', `kill -KILL ${pid}`);
  await node.label({ [ARCH]: null });
  await eventually(async () => (await node.labels())[ARCH]);
  await eventually(async () => (await show('hostcaps', 'ActiveState')) === 'active');
  await systemctl('stop', 'hostcaps');
  t.is(await show('hostcaps', 'Result'), 'success');
  t.is((await node.labels())['example.com/rack'], 'r12');
});

test('the timer labels the Node and leaves no process', async (t) => {
  await node.label({ [ARCH]: null });
  await systemctl('start', 'hostcaps-once.timer');
  await eventually(
    async () =>
      (await node.labels())[ARCH] && (await show('hostcaps-once', 'ActiveState')) === 'inactive',
  );
  t.is(await show('hostcaps-once', 'Result'), 'success');
  await systemctl('stop', 'hostcaps-once.timer');
});

test("the user unit's command joins a rootless node", async (t) => {
  const rootless = new TestNode(cluster, 'rootless');
  await rootless.create();
  machine.write({
    'root/.rancher/k3s/agent/kubelet.kubeconfig': selfContainedKubeconfig(cluster, rootless.name),
    'root/.rancher/k3s/rootless/child_pid': '',
    'etc/systemd/system/node.service': '[Service]\nExecStart=unshare -Urmpf --mount-proc sleep 600',
    // This node shares our network, where the API server is.
    'etc/systemd/system/user-unit.service': shipped('user/hostcaps.service').replace(' --net', ''),
  });
  await systemctl('start', 'node');
  const parent = await show('node', 'MainPID');
  machine.write({
    'root/.rancher/k3s/rootless/child_pid': await eventually(async () =>
      (await inside('cat', `/proc/${parent}/task/${parent}/children`)).trim(),
    ),
  });
  await systemctl('start', 'user-unit');
  await rootless.hasLabel('hostcaps.dev/running-in-user-namespace', 'true');
  t.is(await show('user-unit', 'NRestarts'), '0');
});

test('every unit is valid, and both services are equally locked down', async (t) => {
  for (const name of [...UNITS, 'user/hostcaps.service']) {
    t.is(
      await sh('sh', [
        '-c',
        'systemd-analyze verify --recursive-errors=no "$0" 2>&1',
        path.join(PROJECT, 'systemd', name),
      ]),
      '',
    );
  }
  const [service, once] = UNITS.map((name) =>
    /^CapabilityBoundingSet=[^[]*/m.exec(shipped(name))?.[0].trim(),
  );
  t.is(once, service);
  await t.notThrowsAsync(
    sh('systemd-analyze', [
      'security',
      '--offline=true',
      '--threshold=25',
      path.join(PROJECT, 'systemd', UNITS[0]),
    ]),
  );
});
