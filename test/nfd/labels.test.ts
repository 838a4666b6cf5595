import ava from 'ava';
import { HOSTS } from '../fixtures/hosts.js';
import { CORPUS, corpusFile, unpackHost } from '../helpers/corpus.js';
import { armBlock, cpuFiles } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { printJson } from '../helpers/program.js';

const PREFIX = 'feature.node.kubernetes.io/';
const withCorpus = CORPUS ? ava : ava.skip;
const theirs = () => JSON.parse(corpusFile('nfd/labels.json'));

async function nfdLabels(t, host, settings = {}) {
  const { labels } = await printJson(t, {
    host: host.root ? host : createHostTree(t, host),
    config: { nfd: { labels: true, ...settings } },
  });
  return Object.fromEntries(
    Object.entries(labels).flatMap(([key, value]) =>
      key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), value]] : [],
    ),
  );
}
const startingWith = (labels, start) => Object.keys(labels).filter((key) => key.startsWith(start));

ava("a server gets NFD's keys and values", async (t) => {
  const labels = await nfdLabels(t, {
    ...HOSTS['gpu-server'],
    'etc/kubernetes/node-feature-discovery/features.d/gfd': 'bare\nnvidia.com/gpu.count=2',
  });
  t.like(labels, {
    'cpu-cpuid.AMXTILE': 'true',
    'cpu-cpuid.VMX': 'true',
    'cpu-cpuid.X86_64_V4': 'true',
    'cpu-cpuid.SSE42': undefined,
  });
  t.deepEqual(
    Object.entries(labels)
      .filter(([key]) => !key.startsWith('cpu-cpuid'))
      .map(([key, value]) => (value === 'true' ? key : `${key}=${value}`)),
    [
      'bare',
      'cpu-hardware_multithreading',
      'cpu-model.family=6',
      'cpu-model.hypervisor=none',
      'cpu-model.id=143',
      'cpu-model.vendor_id=Intel',
      'cpu-pstate.scaling_governor=performance',
      'cpu-pstate.status=active',
      'cpu-pstate.turbo',
      'kernel-config.NO_HZ',
      'kernel-selinux.enabled',
      'kernel-version.full=6.12.38_deb13-amd64',
      'kernel-version.major=6',
      'kernel-version.minor=12',
      'kernel-version.revision=38',
      'memory-numa',
      'network-sriov.capable',
      'network-sriov.configured',
      'pci-0200_15b3.present',
      'pci-0200_15b3.sriov.capable',
      'pci-0300_1a03.present',
      'pci-0302_10de.present',
      'pci-10de.present',
      'pci-15b3.present',
      'pci-15b3.sriov.capable',
      'pci-1a03.present',
      'rdma.available',
      'rdma.capable',
      'storage-nonrotationaldisk',
      'system-os_release.ID=ubuntu',
      'system-os_release.VERSION_ID=24.04',
      'system-os_release.VERSION_ID.major=24',
      'system-os_release.VERSION_ID.minor=04',
      'usb-fe_1a6e_089a.present',
    ],
  );
});

ava("NFD's settings have equivalents", async (t) => {
  const settings = {
    pciClasses: ['0302'],
    pciFields: ['subsystem_device', 'device'],
    usbFields: ['vendor'],
    onlyCpuFlags: ['sse42', 'AVX'],
    kernelOptions: ['CONFIG_KVM', 'LSM'],
  };
  const labels = await nfdLabels(t, HOSTS['gpu-server'], settings);
  t.deepEqual(
    ['pci', 'usb', 'cpu-cpuid', 'kernel-config'].flatMap((start) => startingWith(labels, start)),
    [
      'pci-0302_10de.present',
      'pci-10de.present',
      'pci-2330_16c1.present',
      'usb-1a6e.present',
      'cpu-cpuid.AVX',
      'cpu-cpuid.SSE42',
      'kernel-config.KVM',
    ],
  );
});

ava("Arm's flags are the kernel's, and the mode is off by default", async (t) => {
  t.like(await nfdLabels(t, cpuFiles({ block: armBlock('0x4e', '0x004') })), {
    'cpu-cpuid.ASIMD': 'true',
    'cpu-model.vendor_id': 'NVIDIA',
    'cpu-model.family': undefined,
  });
  t.deepEqual(
    await nfdLabels(
      t,
      { 'etc/kubernetes/node-feature-discovery/features.d/a': 'a' },
      { labels: false },
    ),
    {},
  );
});

withCorpus('captured hosts and os-release files get what NFD gave them', async (t) => {
  for (const [name, labels] of Object.entries(theirs().hosts))
    t.like(await nfdLabels(t, unpackHost(t, name)), labels, name);
  for (const [name, labels] of Object.entries(theirs()['os-release'])) {
    const ours = await nfdLabels(t, { 'etc/os-release': corpusFile('os-release', name) });
    t.deepEqual(
      Object.fromEntries(startingWith(ours, 'system-').map((key) => [key, ours[key]])),
      labels,
      name,
    );
  }
});

withCorpus("a captured CPU gets 85% of NFD's flags, and none that NFD lacks", async (t) => {
  const expected = theirs()['amd-zen5-vm'];
  // cpuinfo says that there is a hypervisor, and the clock source which.
  const files = {
    'proc/cpuinfo': corpusFile('nfd/amd-zen5-vm.cpuinfo'),
    'sys/devices/system/clocksource/clocksource0/available_clocksource': 'tsc kvm-clock',
  };
  const ours = await nfdLabels(t, files);
  const flags = startingWith(ours, 'cpu-cpuid');
  t.deepEqual(
    flags.filter((key) => !(key in expected)),
    [],
  );
  t.true(
    flags.length >= 0.85 * startingWith(expected, 'cpu-cpuid').length,
    `${flags.length} flags`,
  );
  t.like(
    ours,
    Object.fromEntries(Object.entries(expected).filter(([key]) => !key.startsWith('cpu-cpuid'))),
  );
});
