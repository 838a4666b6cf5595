// `--print` must agree with the guest's own tools.
import { print } from './agent.js';
import * as tools from './guest-tools.js';
import { ASSET_TAG, GPU_BRIDGE, MACHINES, PRIVATE_PARAMETER, USB_SERIAL } from './machines.js';

const MIB = 2 ** 20;

/** The named fields of each item, in an order that does not depend on the list's. */
const rows = (list, ...names) =>
  list
    .map((item) => Object.fromEntries(names.map((name) => [name, item[name]])))
    .toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));

const agree = (t, ours, theirs, ...names) =>
  t.deepEqual(rows(ours, ...names), rows(theirs, ...names));

/** Each gets the guest, the way that the program ran and its snapshot. */
export const FACT_CHECKS = {
  'no source fails'(t, { sources }) {
    t.deepEqual(
      Object.entries(sources).filter(([, { state }]: any) => state === 'failed'),
      [],
    );
  },

  async 'the kernel and OS agree with uname, lsmod and systemctl'(t, { guest, facts, labels }) {
    t.like(facts, {
      arch: { name: guest.arch, machine: await guest.run('uname -m') },
      kernel: { version: await guest.run('uname -r') },
      os: { id: 'debian' },
      userns: { running: false },
    });
    t.deepEqual(facts.os.release, await tools.osRelease(guest));
    t.deepEqual(facts.modules.loaded.toSorted(), (await tools.lsmod(guest)).toSorted());
    t.deepEqual(facts.services.running, await tools.runningServices(guest));
    t.true(facts.services.running.includes('running'));
    t.not(await guest.run('cat /sys/fs/cgroup/system.slice/stopped.service/cgroup.procs'), '');
    t.is(await guest.run('stat -f -c %t /sys/fs/cgroup'), '63677270', 'the magic of cgroup2');
    t.is(labels['hostcaps.dev/cgroup.version'], '2');
  },

  async 'the processor agrees with lscpu'(t, { guest, facts: { cpu } }) {
    const { summary, flags, topology } = await tools.lscpu(guest);
    t.like(cpu, topology);
    t.deepEqual(cpu.flags.toSorted(), flags.toSorted());
    if (guest.arch === 'amd64') {
      const x86Level = await tools.x86Level(guest);
      t.like(cpu, {
        vendorId: summary['Vendor ID'],
        family: Number(summary['CPU family']),
        model: Number(summary.Model),
        modelName: summary['Model name'],
        x86Level,
      });
      t.false(flags.includes('avx512f'));
      t.notRegex(cpu.microarchitecture, /avx512|cascadelake|v4/);
    } else {
      t.is(cpu.microarchitecture, summary['Model name'].toLowerCase().replace('-', '_'));
    }
  },

  async 'an emulated machine is called neither KVM nor bare metal'(t, { guest, labels }) {
    t.is(await guest.run('systemd-detect-virt --vm'), 'qemu');
    // On Arm with no firmware, nothing in /sys says which hypervisor it is.
    t.is(labels['hostcaps.dev/hypervisor'], guest.arch === 'amd64' ? 'qemu' : 'other');
    t.is(labels['hostcaps.dev/kvm'], undefined);
  },

  async 'memory agrees with free, and a NUMA node with no CPU counts'(t, { guest, facts, labels }) {
    const { summary } = await tools.lscpu(guest);
    t.is(summary['NUMA node2 CPU(s)'], '');
    t.is(facts.numa.nodes, Number(summary['NUMA node(s)']));
    t.like(facts.memory, { ...(await tools.free(guest)), gib: 2 });
    const pages = Number(await guest.run('sysctl -n vm.nr_hugepages'));
    t.deepEqual(
      facts.memory.hugePages.filter((each) => each.pages > 0),
      [{ size: '2Mi', pages }],
    );
    t.is(labels['hostcaps.dev/memory.swap'], 'true');
    const hasNvdimm = (await tools.lsblk(guest)).some(({ name }) => name === 'pmem0');
    t.is(facts.memory.persistent, hasNvdimm);
  },

  async 'PCI devices agree with lspci'(t, { guest, facts, labels }) {
    const devices = await tools.lspci(guest);
    agree(t, facts.pci.devices, devices, ...Object.keys(devices[0]));
    t.true(devices.some(({ iommuGroup }) => iommuGroup > 0));
    t.is(
      devices.some(({ numaNode }) => numaNode === 1),
      guest.arch === 'amd64',
    );
    t.is(labels['hostcaps.dev/iommu'], 'true');
    t.deepEqual(
      facts.gpu.devices.map(({ vendor }) => vendor),
      ['amd'],
      "QEMU's own display is no GPU",
    );
  },

  async 'a GPU that is cut off from the bus is lost'(t, { guest, way, facts, labels }) {
    const [{ address }] = facts.gpu.devices;
    t.deepEqual([facts.pci.lost, labels['gpu.hostcaps.dev/amd']], [[], '1']);
    // With another bus number, the bridge no longer passes requests on to the card.
    const renumber = (bus) => guest.run(`setpci -s ${GPU_BRIDGE} SECONDARY_BUS=${bus}`);
    await renumber('fe');
    const cutOff = await print(guest, way).finally(() => renumber(address.split(':')[1]));
    t.deepEqual(
      [cutOff.facts.pci.lost, cutOff.labels['gpu.hostcaps.dev/amd']],
      [[address], undefined],
    );
  },

  async 'USB devices agree with lsusb'(t, { guest, facts }) {
    const devices = await tools.lsusb(guest);
    agree(t, facts.usb.devices, devices, ...Object.keys(devices[0]));
    t.true(devices.some(({ interfaceClasses }) => interfaceClasses.includes('08')));
  },

  async 'disks agree with lsblk, and NVMe over TCP is left out'(t, { guest, facts, labels }) {
    const devices = await tools.lsblk(guest);
    const bySize = (mib) =>
      devices.find(({ type, sizeBytes }) => type === 'disk' && sizeBytes === mib * MIB);
    t.deepEqual(bySize(96).transports, ['pcie', 'pcie']);
    t.deepEqual(bySize(32).transports, ['tcp', 'tcp']);
    // lsblk does not see the writes to this one.
    bySize(80).inUse = true;
    const disks = devices
      .filter(({ name, type }) => type === 'disk' && name !== 'pmem0')
      .filter(({ transports }) => !transports.includes('tcp'))
      // Every disk is QEMU's, and could be anywhere.
      .map((disk) => ({ ...disk, nvme: disk.transports.length > 0, local: null }));
    const names = ['name', 'sizeBytes', 'model', 'rotational', 'removable', 'nvme', 'local'];
    agree(t, facts.storage.disks, disks, ...names, 'inUse');
    t.is(disks.filter(({ inUse }) => inUse).length, 4);
    t.is(labels['hostcaps.dev/storage.nvme'], undefined);

    const listed = facts.storage.blockDevices.filter(({ name }) =>
      devices.some((device) => device.name === name),
    );
    agree(t, listed, devices, 'name', 'rotational', 'zoned', 'dax');
  },

  async 'interfaces, a bond and a VLAN agree with ip and ethtool'(
    t,
    { guest, way, facts, labels },
  ) {
    const links = await tools.ipLink(guest);
    const names = ['name', 'mtu', 'state', 'speedMbps'];
    const [physical, virtual] = [false, true].map((hasKind) =>
      links.filter(({ kind }) => Boolean(kind) === hasKind),
    );
    agree(t, facts.network.links, physical, ...names, 'driver', 'master');
    if (way !== 'root') for (const link of virtual) link.vlanId &&= null;
    agree(t, facts.network.virtualLinks, virtual, ...names, 'kind', 'members', 'vlanId');
    t.deepEqual(virtual.map(({ kind }) => kind).toSorted(), ['bond', 'loopback', 'vlan']);
    t.is(labels['hostcaps.dev/network.max-speed-mbps'], '1000');
  },

  async 'the system agrees with its firmware'(t, { guest, facts, labels }) {
    const model = `tr -d '\\0' </proc/device-tree/model`;
    t.like(
      facts.system,
      guest.arch === 'amd64' ? await tools.dmidecode(guest) : { product: await guest.run(model) },
    );
    t.is(labels['hostcaps.dev/security.tpm'], MACHINES[guest.arch].hasTpm ? '2' : undefined);
    t.is(facts.security.secureBoot, false);
  },

  'a snapshot holds no private fact'(t, snapshot) {
    const text = JSON.stringify(snapshot);
    for (const secret of [ASSET_TAG, USB_SERIAL, PRIVATE_PARAMETER])
      t.false(text.includes(secret), secret);
  },

  async 'rules read the command line, sysctls, paths and private facts'(t, { guest, way }) {
    const sysctl = (name) => guest.run(`sysctl -n ${name}`);
    const cases = {
      parameter: ['kernel.cmdline["example.value"]', PRIVATE_PARAMETER],
      quoted: ['kernel.cmdline["example.quoted"] == "two words"', 'true'],
      bare: ['kernel.cmdline["example.bare"] == ""', 'true'],
      missing: ['"example.missing" in kernel.cmdline', 'false'],
      'huge-pages': ['sysctl["vm.nr_hugepages"]', await sysctl('vm.nr_hugepages')],
      forwarding: ['sysctl["net.ipv4.ip_forward"]', await sysctl('net.ipv4.ip_forward')],
      // A pod has its own IPC namespace, so it cannot see the host's value.
      ipc: ['sysctl["kernel.shmmni"]', way === 'root' ? await sysctl('kernel.shmmni') : undefined],
      'unmounted-path': ['pathExists("/boot")', way === 'root' ? 'true' : undefined],
      'beside-mounts': ['pathExists("/run/empty")', way === 'root' ? 'true' : undefined],
      path: ['pathExists("/usr/bin/lspci")', 'true'],
      'no-path': ['pathExists("/usr/bin/missing")', 'false'],
      serial: ['usb.devices.filter(d, d.vendor == "46f4")[0].serial', USB_SERIAL],
      asset: ['system.assetTag', guest.arch === 'amd64' ? ASSET_TAG : undefined],
    };
    if (guest.arch === 'amd64') {
      // A pod has none of the host's tools.
      const [, gib] = /^\s*Size: (\d+) GB/m.exec(await guest.run('dmidecode --type 17'));
      const size = 'inventory.memoryModules[0].sizeBytes / 1073741824';
      cases['module-gib'] = [size, way === 'root' ? gib : undefined];
    }
    const rules = Object.entries(cases).map(([name, [expression]]) => ({
      name,
      labelsFrom: `{"example.com/${name}": ${expression}}`,
    }));
    const { labels } = await print(guest, way, { rules });
    for (const [name, [expression, value]] of Object.entries(cases))
      t.is(labels[`example.com/${name}`], value, expression);
  },
};
