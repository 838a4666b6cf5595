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

const scope = new Scope();
let cluster;

/** Runs a step when the first test needs it, so that a failure costs only the tests that do. */
function once(step) {
  let result;
  return () => (result ??= step());
}

test.before(async () => {
  requireEmptyNetwork();
  await sh('ip', ['link', 'set', 'lo', 'up']);
  await sh('ip', ['address', 'add', API_SERVER.address, 'dev', 'lo']);
  cluster = await startControlPlane(scope, findTools(CONTROL_PLANE), API_SERVER);
});
test.after.always(() => scope.close());

for (const arch of chosenArchitectures()) {
  const machine = new Scope();
  scope.teardown(() => machine.close());
  const booted = once(async () => {
    const guest = await bootGuest(machine, arch);
    await guest.run('set-up-host');
    return guest;
  });

  test(`${arch}: boots, and can reach only the API server`, async (t) => {
    const guest = await booted();
    const connect = (address, port) => guest.run(`nc -w 5 ${address} ${port} -e true`);
    await t.notThrowsAsync(connect(API_SERVER.address, API_SERVER.port));
    // QEMU would pass its gateway's address on to the loopback where this test's etcd listens.
    await t.throwsAsync(connect('192.0.2.2', new URL(cluster.etcdUrl).port));
  });

  for (const way of Object.keys(WAYS)) {
    const snapshot = once(async () => print(await booted(), way));
    for (const [title, check] of Object.entries(FACT_CHECKS)) {
      test(`${arch}, ${way}: ${title}`, async (t) =>
        check(t, { ...(await snapshot()), guest: await booted(), way }));
    }
  }

  const running = once(async () => startAgents(await booted(), cluster));
  const changes = { ...CHANGE_CHECKS, ...(arch === 'amd64' && NVDIMM_CHECKS) };
  for (const [title, check] of Object.entries(changes))
    test(`${arch}: ${title}`, async (t) => check(t, await running()));

  test(`${arch}: both agents are still running`, async (t) => {
    t.is(await (await running()).guest.run('pgrep -cf ^[/a-z]*/nodejs/bin/node'), '2');
    await machine.close();
  });
}
