// The built agent on Debian's kernel, on machines that QEMU emulates.
import test from 'ava';
import { startControlPlane } from '../helpers/control-plane.js';
import { Scope } from '../helpers/scope.js';
import { CONTROL_PLANE, findTools } from '../helpers/tools.js';
import { print, WAYS } from './kernel/agent.js';
import { CHANGE_CHECKS, NVDIMM_CHECKS, startAgents } from './kernel/changes.js';
import { FACT_CHECKS } from './kernel/facts.js';
import { bootGuest, requireEmptyNetwork } from './kernel/guest.js';
import { API_SERVER, chosenArchitectures } from './kernel/machines.js';
import { sh } from './tools.js';

// main.ts runs this file once for each machine.
const [arch] = chosenArchitectures();
const scope = new Scope();
let cluster, guest;

/** Runs a step when the first test needs it, so that a failure costs only the tests that do. */
function once(step) {
  let result;
  return () => (result ??= step());
}

test.before(`${arch}: boot`, async () => {
  requireEmptyNetwork();
  await sh('ip', ['link', 'set', 'lo', 'up']);
  await sh('ip', ['address', 'add', API_SERVER.address, 'dev', 'lo']);
  cluster = await startControlPlane(scope, findTools(CONTROL_PLANE), API_SERVER);
  guest = await bootGuest(scope, arch);
  await guest.run('set-up-host');
});
test.after.always(() => scope.close());

test(`${arch}: the guest can reach only the API server`, async (t) => {
  const connect = (address, port) => guest.run(`nc -w 5 ${address} ${port} -e true`);
  await t.notThrowsAsync(connect(API_SERVER.address, API_SERVER.port));
  // QEMU would pass its gateway's address on to the loopback where this test's etcd listens.
  await t.throwsAsync(connect('192.0.2.2', new URL(cluster.etcdUrl).port));
});

for (const way of Object.keys(WAYS)) {
  const snapshot = once(() => print(guest, way));
  for (const [title, check] of Object.entries(FACT_CHECKS))
    test(`${arch}, ${way}: ${title}`, async (t) => check(t, { ...(await snapshot()), guest, way }));
}

const running = once(() => startAgents(guest, cluster));
const changes = { ...CHANGE_CHECKS, ...(arch === 'amd64' && NVDIMM_CHECKS) };
for (const [title, check] of Object.entries(changes))
  test(`${arch}: ${title}`, async (t) => check(t, await running()));

test(`${arch}: both agents are still running`, async (t) => {
  await running();
  t.is(await guest.run('pgrep -cf ^[/a-z]*/nodejs/bin/node'), '2');
});
