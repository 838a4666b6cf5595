// Agents that are running must follow changes to the machine, and ignore what pods do.
import { TestNode } from '../../helpers/test-node.js';
import { eventually, sleep } from '../../helpers/wait.js';
import { startAgent, WAYS } from './agent.js';
import { PATIENCE } from './guest.js';
import { lscpu, lspci } from './guest-tools.js';

const PROMISED_MS = 10_000;
// How long the hardware class waits for a device to come back.
const MOMENT_MS = 30_000;
const TRIES = 3;
const SPARE_CARD = '0000:00:0b.0';
const IDLE_CARD = '0000:00:14.0';
const CLASS = 'hostcaps.dev/hardware-class';

const label = (name, expression) => ({
  name,
  labelsFrom: `{"example.com/${name}": ${expression}}`,
});
const CONFIG = {
  // No test lasts this long, so the agent has to notice each change by itself.
  interval: '1h',
  removalGrace: '1s',
  rules: [
    label('spare-driver', `pci.devices.filter(d, d.address == "${SPARE_CARD}")[0].driver`),
    label('vmxnet3-links', 'network.links.filter(l, l.driver == "vmxnet3").size()'),
    label('links', 'network.links.size()'),
    label('virtual-links', 'network.virtualLinks.size()'),
    label('disks', 'storage.disks.size()'),
    label('free-disks', 'storage.disks.filter(d, d.nvme && !d.inUse).size()'),
    label('usb-devices', 'usb.devices.size()'),
  ],
};

/** One agent of each kind, each with a Node of its own. */
export async function startAgents(guest, cluster) {
  const agents = [];
  for (const way of Object.keys(WAYS)) {
    const node = new TestNode(cluster, `${guest.arch}-${way}`);
    await node.create();
    const options = { cluster, nodeName: node.name, config: CONFIG };
    agents.push({ node, log: await startAgent(guest, way, options) });
  }
  const nodes = agents.map(({ node }) => node);

  async function explain() {
    const lines = [];
    for (const { node, log } of agents)
      lines.push(node.name, JSON.stringify(await node.labels()), await log());
    return lines.join('\n');
  }

  /** Waits until every Node has these labels. One that is undefined must be gone. */
  async function show(expected, timeout = PATIENCE / 2) {
    const isShown = async () => {
      await sleep(100);
      const all = await Promise.all(nodes.map((node) => node.labels()));
      return all.every((labels) =>
        Object.entries(expected).every(([key, value]) => labels[key] === value),
      );
    };
    await eventually(isShown, {
      timeout,
      explain: async () => `Expected ${JSON.stringify(expected)}\n${await explain()}`,
    });
  }

  await show({ 'example.com/spare-driver': 'e1000e', 'example.com/usb-devices': '3' }, PATIENCE);
  return { guest, nodes, show };
}

/**
 * Times a change until it shows, and then undoes it. On a busy machine, the time for which the
 * emulator had no processor is allowed for, and a slow change is tried again.
 */
async function showsInTime(t, { guest, show }, { change, after, undo, before }) {
  let isInTime = false;
  for (let tries = 0; tries < TRIES && !isInTime; tries++) {
    await show(before);
    await change();
    const [start, stalls] = [performance.now(), guest.timeStalls()];
    await show(after);
    const [took, stalled] = [performance.now() - start, stalls()];
    t.log(`${Math.round(took)} ms, with the emulator stalled for ${Math.round(stalled)} ms`);
    isInTime = took - stalled <= PROMISED_MS;
    await undo();
    await show(before);
  }
  t.true(isInTime);
}

/** Checks that no version of a Node has another hardware class while the steps run. */
async function keepsClass(t, { nodes }, steps) {
  const expected = (await nodes[0].labels())[CLASS];
  const watches = await Promise.all(nodes.map((node) => node.watch(t)));
  await steps();
  const versions = watches.flatMap((watch) => watch.versions);
  t.truthy(expected);
  t.deepEqual([...new Set(versions.map(({ metadata }) => metadata.labels[CLASS]))], [expected]);
}

async function plugCard(guest) {
  await guest.qmp('device_add', { driver: 'e1000e', id: 'card', bus: 'empty-slot', romfile: '' });
  await guest.until('[ "$(lspci -d 8086:10d3 | wc -l)" = 4 ]');
}

async function unplugCard(guest) {
  await guest.qmp('device_del', { id: 'card' });
  const isGone = async () =>
    !(await guest.qmp('qom-list', { path: '/machine/peripheral' })).some(
      ({ name }) => name === 'card',
    );
  await eventually(isGone, { timeout: PATIENCE });
}

const bindSpareCard = (guest, driver) =>
  guest.run(`
    cd /sys/bus/pci/devices/${SPARE_CARD}
    echo ${driver} >driver_override
    echo ${SPARE_CARD} >driver/unbind
    echo ${SPARE_CARD} >/sys/bus/pci/drivers_probe`);

export const CHANGE_CHECKS = {
  async "pods' interfaces and NVMe/TCP volumes cause no write"(t, { guest, nodes, show }) {
    const writes = () => nodes.map((node) => node.writes());
    await show({ 'example.com/disks': '6', 'example.com/virtual-links': '3' });
    await sleep(PROMISED_MS);
    const before = writes();
    t.false(before.includes(0));
    await guest.run(`
      for name in veth1a2b3c4d cali0123456789a oddly-named; do
        ip netns add $name
        ip link add $name up type veth peer name eth0 netns $name
        ip -netns $name link set eth0 up
      done
      connect-volume second`);
    await guest.until('[ "$(nvme list | grep -c Linux)" = 2 ]');
    await sleep(PROMISED_MS);
    await guest.run('ip -all netns delete; nvme disconnect --nqn second');
    await sleep(PROMISED_MS);
    t.deepEqual(writes(), before);
  },

  async 'a PCI card shows within 10 s of being plugged in, and goes when unplugged'(t, running) {
    await showsInTime(t, running, {
      change: () => plugCard(running.guest),
      after: { 'pci.hostcaps.dev/0200_8086': '4' },
      async undo() {
        await running.show({ 'example.com/links': '5' });
        await unplugCard(running.guest);
      },
      before: { 'pci.hostcaps.dev/0200_8086': '3', 'example.com/links': '4' },
    });
  },

  async 'a USB device shows within 10 s of being plugged in'(t, running) {
    const { guest } = running;
    await showsInTime(t, running, {
      async change() {
        await guest.qmp('device_add', { driver: 'usb-tablet', id: 'tablet' });
        await guest.until('lsusb -d 0627:');
      },
      after: { 'example.com/usb-devices': '4' },
      undo: () => guest.qmp('device_del', { id: 'tablet' }),
      before: { 'example.com/usb-devices': '3' },
    });
  },

  'a driver shows within 10 s of loading, and keeps the hardware class': (t, running) =>
    keepsClass(t, running, () =>
      showsInTime(t, running, {
        change: () => running.guest.run('modprobe vmxnet3'),
        after: { 'example.com/vmxnet3-links': '1' },
        undo: () => running.guest.run('rmmod vmxnet3'),
        before: { 'example.com/vmxnet3-links': '0' },
      }),
    ),

  'binding a card to vfio-pci shows within 10 s, and keeps the hardware class': (t, running) =>
    keepsClass(t, running, () =>
      showsInTime(t, running, {
        change: () => bindSpareCard(running.guest, 'vfio-pci'),
        after: { 'example.com/spare-driver': 'vfio-pci', 'pci.hostcaps.dev/0200_8086': '3' },
        async undo() {
          const card = (await lspci(running.guest)).find(({ address }) => address === SPARE_CARD);
          t.is(card.driver, 'vfio-pci');
          await bindSpareCard(running.guest, 'e1000e');
        },
        before: { 'example.com/spare-driver': 'e1000e', 'example.com/links': '4' },
      }),
    ),

  async 'a card that is away for a moment keeps the hardware class'(t, running) {
    const { guest, nodes, show } = running;
    const hardwareClass = (await nodes[0].labels())[CLASS];
    async function takeAway() {
      await guest.run(`echo 1 >/sys/bus/pci/devices/${IDLE_CARD}/remove`);
      await show({ 'pci.hostcaps.dev/0200_15ad': undefined });
      await guest.run('echo 1 >/sys/bus/pci/rescan');
      await show({ 'pci.hostcaps.dev/0200_15ad': '1' });
    }
    for (let tries = 1; ; tries++) {
      const start = performance.now();
      const attempt = await t.try((each) => keepsClass(each, running, takeAway));
      // A busy machine can stretch the moment so far that the class is right to change.
      if (attempt.passed || performance.now() - start < MOMENT_MS || tries === TRIES) {
        attempt.commit();
        return;
      }
      attempt.discard();
      t.log(`the card was away for up to ${Math.round(performance.now() - start)} ms`);
      await show({ [CLASS]: hardwareClass });
    }
  },

  async 'a CPU that is offline is not counted'(t, { guest, nodes, show }) {
    const hardwareClass = (await nodes[0].labels())[CLASS];
    await guest.run('chcpu --disable 3');
    t.is((await lscpu(guest)).topology.threads, 3);
    await show({
      'hostcaps.dev/cpu.threads': '3',
      'hostcaps.dev/cpu.sockets': '2',
      [CLASS]: hardwareClass,
    });
    await guest.run('chcpu --enable 3');
    await show({ 'hostcaps.dev/cpu.threads': '4', [CLASS]: hardwareClass });
  },
};

/** Only the x86-64 machine has an NVDIMM. */
export const NVDIMM_CHECKS = {
  'memory that a driver brings online keeps the hardware class': (t, running) =>
    keepsClass(t, running, async () => {
      await running.guest.run('use-nvdimm-as-memory');
      await running.show({ 'hostcaps.dev/memory.gib': '3' });
      await sleep(PROMISED_MS);
    }),
};
