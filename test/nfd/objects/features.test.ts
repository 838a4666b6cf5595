import test from 'ava';
import { FEATURE_TABLE } from '../../../src/nfd/objects/feature-table.js';
import { pathsOf } from '../../../src/nfd/objects/host-features.js';
import { PROBES } from '../../../src/probes/list.js';
import { createHostTree } from '../../helpers/host-tree.js';
import { given, planOnTree, ruleObject, term, when } from '../../helpers/nfd-objects.js';

const under = (directory, files) =>
  Object.fromEntries(
    Object.entries(files).map(([name, text]) => [`${directory}/${name}`, `${text}\n`]),
  );
const IDS = { vendor: '0x8086', class: '0x020000', device: '0x1593' };

const HOST = {
  'etc/os-release': 'ID=rocky\nVERSION_ID="9.04"\nBLANK=\nEMPTY=""\n',
  'proc/modules': 'vfio_pci 1 0 - Live 0x0\n',
  'proc/swaps': 'Filename Type Size Used Priority\n',
  'lib/modules/6.12.38+deb13-amd64/modules.builtin': 'kernel/drivers/dm-mod.ko\n',
  'boot/config-6.12.38+deb13-amd64': 'CONFIG_HZ=250\n',
  'etc/kubernetes/node-feature-discovery/features.d/site':
    'tier=a\n# +no-label\nraw=b\n# +no-feature\nshown=c\n',
  'sys/class/dmi/id/chassis_asset_tag': 'tag-77\n',
  'sys/fs/cgroup/misc.capacity': 'sev 9\nsev_es 0\n',
  'sys/module/kvm_amd/parameters/sev': 'Y\n',
  'sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages': '4\n',
  ...under('sys/bus/pci/devices/0000:01:00.0', { ...IDS, sriov_totalvfs: 0 }),
  ...under('sys/bus/usb/devices/1-1', {
    idVendor: '10c4',
    idProduct: 'ea60',
    bDeviceClass: '00',
    serial: 'sn-42',
    '1-1:1.0/bInterfaceClass': 'ff',
  }),
  ...under('sys/class/net/eth0', { 'device/uevent': '', mtu: 9000, operstate: 'down', speed: -1 }),
  ...under('sys/block/loop0', { 'queue/rotational': 0 }),
};

for (const [feature, elements] of Object.entries({
  'cpu.topology': { hardware_multithreading: 'false', socket_count: '1' },
  'cpu.security': { 'sev.enabled': 'true', 'sev.asids': '9' },
  'kernel.version': { full: '6.12.38_deb13-amd64', major: '6', minor: '12', revision: '38' },
  'kernel.config': { HZ: '250' },
  'kernel.loadedmodule': { vfio_pci: '' },
  'kernel.enabledmodule': { 'dm-mod': '', vfio_pci: '' },
  'kernel.selinux': { enabled: 'false' },
  'local.feature': { tier: 'a', raw: 'b' },
  'local.label': { tier: 'a', shown: 'c' },
  'memory.swap': { enabled: 'false' },
  'memory.hugepages': { enabled: 'true', 'hugepages-2Mi': '4' },
  'network.device': { name: 'eth0', mtu: '9000', operstate: 'down', speed: '-1' },
  'pci.device': { class: '0200', vendor: '8086', device: '1593', sriov_totalvfs: '0' },
  'usb.device': { class: 'ff', vendor: '10c4', device: 'ea60' },
  'storage.block': { name: 'loop0', rotational: '0' },
  'system.osrelease': {
    ID: 'rocky',
    EMPTY: '',
    VERSION_ID: '9.04',
    'VERSION_ID.major': '9',
    'VERSION_ID.minor': '04',
  },
  'system.dmiid': { sys_vendor: 'Dell Inc.' },
  'system.name': { nodename: 'n1' },
})) {
  test(`${feature} has NFD's elements`, async (t) => {
    // A value is wrapped, so that any text makes a valid label.
    const show = (name, value) => `{{ ${name} }}=x{{ ${value} | replace " " "_" }}x\n`;
    const body = FEATURE_TABLE.get(feature).instances
      ? `{{ range $k, $v := . }}${show('$k', '$v')}{{ end }}`
      : show('.Name', 'index . "Value"');
    const rules = ruleObject('r', {
      labelsTemplate: `{{ range .${feature} }}${body}{{ end }}`,
      matchFeatures: [term(feature, undefined, ['Exists'])],
    });
    t.deepEqual(
      given(await planOnTree(createHostTree(t, HOST), [rules])),
      Object.fromEntries(
        Object.entries(elements).map(([name, value]) => [name, `x${value.replace(' ', '_')}x`]),
      ),
    );
  });
}

test('a private fact is read for the rule that names it, and shown to no other', async (t) => {
  const tree = createHostTree(t, HOST);
  const curious = ruleObject(
    'a',
    when('saw-serial', term('usb.device', undefined, ['InRegexp', '^s'])),
  );
  const alone = await planOnTree(tree, [
    curious,
    ruleObject('b', when('dmi', term('system.dmiid', undefined, ['Exists']))),
  ]);
  t.notRegex(JSON.stringify(alone.sources.map(({ facts }) => facts)), /sn-42|tag-77/);

  const naming = ruleObject('b', {
    labels: { tag: '@system.dmiid.chassis_asset_tag' },
    matchFeatures: [term('usb.device', { serial: ['In', 'sn-42'] })],
  });
  t.deepEqual(given(await planOnTree(tree, [curious, naming])), { tag: 'tag-77' });
});

test('only the probes and fields that a rule uses are read', async (t) => {
  t.deepEqual(pathsOf({ feature: 'pci.device', elements: ['vendor'] }), [
    'pci',
    'pci.devices',
    'pci.devices.vendor',
  ]);
  const { sources } = await planOnTree(createHostTree(t, HOST), [
    ruleObject('r', when('x', term('kernel.config'))),
  ]);
  const names = sources.map(({ name }) => name);
  t.deepEqual(
    ['kconfig', 'usb', 'modules'].map((name) => names.includes(name)),
    [true, false, false],
  );
});

test('every fact that a feature is made from exists', (t) => {
  for (const feature of FEATURE_TABLE.keys()) {
    for (const path of pathsOf({
      feature,
      elements: ['serial', 'chassis_asset_tag', 'board_asset_tag'],
      matchNames: '',
    })) {
      const [probe, fact, field] = path.split('.');
      const { facts } = PROBES.find(({ name }) => name === probe) as any;
      // A virtual function has no functions of its own.
      if (field === '*' || (fact === 'functionLinks' && field?.startsWith('sriov'))) continue;
      // The last part of a map's path is a key.
      t.truthy(
        field && facts[fact][0] !== 'map' ? facts[fact][2][field] : fact ? facts[fact] : facts,
        path,
      );
    }
  }
});

test('an interface name with a MAC address is read only for a rule that asks for names', async (t) => {
  const tree = createHostTree(
    t,
    under('sys/class/net/enx0a1b2c3d4e5f', { 'device/uevent': '', mtu: 1500 }),
  );
  const printing = (field) => [
    ruleObject('r', {
      labelsTemplate: `{{ range .network.device }}seen={{ .${field} }}{{ end }}`,
      matchFeatures: [term('network.device', {})],
    }),
  ];
  const plan = await planOnTree(tree, printing('mtu'));
  t.deepEqual(given(plan), { seen: '1500' });
  t.notRegex(JSON.stringify(plan.sources.map(({ facts }) => facts)), /0a1b2c/);
  t.deepEqual(given(await planOnTree(tree, printing('name'))), { seen: 'enx0a1b2c3d4e5f' });
});
