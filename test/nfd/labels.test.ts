import ava from 'ava';
import { HOSTS } from '../fixtures/hosts.js';
import { CORPUS, corpusFile, unpackHost } from '../helpers/corpus.js';
import { armBlock, cpuFiles, pciDevice, under, X86_FLAGS, x86Block } from '../helpers/hardware.js';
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

ava("hosts whose labels are easy to get wrong get NFD's", async (t) => {
  const cpus = 'sys/devices/system/cpu';
  const labels = await nfdLabels(t, {
    ...cpuFiles({ cores: 2 }),
    ...pciDevice('0000:01:00.0', '0200 8086:1572', { sriov_totalvfs: '0\n' }),
    ...pciDevice('0000:02:00.0', '0300 8086:46a6'),
    'sys/bus/nd/devices/ndbus0/devtype': 'nd_bus\n',
    'usr/src/linux/.config': '# Linux/x86 6.12.38 Kernel Configuration\nCONFIG_NO_HZ=y\n',
    [`${cpus}/intel_pstate/status`]: 'active\n',
    [`${cpus}/cpu0/cpufreq/scaling_governor`]: 'performance\n',
    [`${cpus}/cpufreq/policy1/scaling_governor`]: 'powersave\n',
  });
  t.like(labels, {
    'pci-8086.sriov.capable': 'true',
    'pci-0200_8086.sriov.capable': 'true',
    'pci-0300_8086.sriov.capable': undefined,
    'memory-nv.present': 'true',
    'memory-nv.dax': undefined,
    'kernel-config.NO_HZ': 'true',
    'cpu-pstate.status': 'active',
    'cpu-pstate.scaling_governor': undefined,
  });
});

ava("another kernel's sources give no option", async (t) => {
  const config = '# Linux/x86 6.15.1 Kernel Configuration\nCONFIG_NO_HZ=y\n';
  t.false('kernel-config.NO_HZ' in (await nfdLabels(t, { 'usr/src/linux/.config': config })));
});

ava("Speed Select, IBM's features and OpenShift's releases get their labels", async (t) => {
  const block = x86Block({ vendor: 'GenuineIntel', family: 6, model: 143 });
  const labels = await nfdLabels(t, {
    ...cpuFiles({ cores: 2, block }),
    ...under('sys', {
      'devices/system/cpu/cpu0/cpufreq/base_frequency': '2200000\n',
      'devices/system/cpu/cpu1/cpufreq/base_frequency': '1800000\n',
      'devices/vio/ibm,compression-v1/nx_gzip_caps/req_max_processed_len': '1\n',
      'firmware/uv/prot_virt_host': '1\n',
    }),
    'etc/os-release': 'ID=rhcos\nRHEL_VERSION=9.4\nOSTREE_VERSION="417.94.202410090854-0"\n',
  });
  t.like(labels, {
    'cpu-power.sst_bf.enabled': 'true',
    'cpu-coprocessor.nx_gzip': 'true',
    'cpu-security.se.enabled': 'true',
    'system-os_release.RHEL_VERSION': '9.4',
    'system-os_release.OSTREE_VERSION': '417.94.202410090854-0',
  });
});

ava('flags that NFD works out from the model are worked out too', async (t) => {
  const block = x86Block({ family: 23, model: 1, flags: `${X86_FLAGS.V3} sme irperf` });
  const labels = await nfdLabels(t, cpuFiles({ block }));
  for (const flag of ['AVXSLOW', 'TSA_L1_NO', 'SME', 'MSRIRC', 'FXSROPT'])
    t.is(labels[`cpu-cpuid.${flag}`], 'true', flag);
});

withCorpus('captured hosts and os-release files get what NFD gave them', async (t) => {
  for (const [name, labels] of Object.entries(theirs().hosts))
    t.like(await nfdLabels(t, unpackHost(t, name)), labels, name);
  for (const [name, labels] of Object.entries(theirs()['os-release'])) {
    const ours = await nfdLabels(t, { 'etc/os-release': corpusFile('os-release', name) });
    t.deepEqual(
      // The corpus is upstream's, without the two keys of OpenShift's fork.
      Object.fromEntries(
        startingWith(ours, 'system-').flatMap((key) =>
          /(OSTREE|RHEL)_VERSION/.test(key) ? [] : [[key, ours[key]]],
        ),
      ),
      labels,
      name,
    );
  }
});

withCorpus("a captured CPU gets 90% of NFD's flags, and none that NFD lacks", async (t) => {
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
  t.true(flags.length >= 0.9 * startingWith(expected, 'cpu-cpuid').length, `${flags.length} flags`);
  t.like(
    ours,
    Object.fromEntries(Object.entries(expected).filter(([key]) => !key.startsWith('cpu-cpuid'))),
  );
});
