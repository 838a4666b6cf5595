// NFD's features in the words of our rules. The tests hold it to objects/feature-table.ts.
import { NFD_DOMAIN } from '../../model/keys.js';
import { and, exists, isAmong, not, or, quoted, TRUE, type Cel } from './cel.js';
import { cpuFlag } from './cpu-flag.js';
import type { Element } from './element.js';

export interface Feature {
  /** Whether the host has the feature at all. By default it does. */
  exists?: Cel;
  named?: Record<string, Element>;
  /** Any other element. It throws for one that a rule cannot read. */
  open?: (name: string) => Element;
  /** The names of those, where they are known beforehand. */
  names?: () => string[];
  /** Otherwise, whether one of them has a name, `n`, that passes a test. */
  anyName?: (test: Cel) => Cel;
  /** For instances: whether one of them, `d`, passes a test. */
  anyInstance?: (test: Cel) => Cel;
}

const text = (value: Cel): Element => ({
  type: 'text',
  value,
  present: `${value} != ""`,
  emptyIfMissing: true,
});
const always = (value: Cel): Element => ({ type: 'text', value, present: TRUE });
const number = (value: Cel, present = TRUE): Element => ({ type: 'number', value, present });
const count = (value: Cel, ...conditions: Cel[]) =>
  number(value, and(...conditions, `${value} > 0`));
const ifOn = (present: Cel): Element => ({ type: 'choice', present, choices: [[present, 'true']] });

const either = (condition: Cel, [yes, no] = ['true', 'false'], present = TRUE): Element => ({
  type: 'choice',
  present,
  choices: [
    [and(present, condition), yes],
    [and(present, not(condition)), no],
  ],
});

const entry = (map: Cel, name: string): Element => ({
  type: 'text',
  value: `${map}[${quoted(name)}]`,
  present: `${quoted(name)} in ${map}`,
});

/** Where NFD has a built-in label with the same value, the rule reads that. */
export const label = (name: string): Element => entry('node.labels', `${NFD_DOMAIN}/${name}`);

const labels = (prefix: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, label(prefix + name)]));

const map = (fact: Cel): Feature => ({
  open: (name) => entry(fact, name),
  anyName: (test) => exists(fact, 'n', test),
});

const flags = (...lists: Cel[]): Feature => ({
  open: (name) => ({
    type: 'flag',
    present: or(...lists.map((list) => `${quoted(name)} in ${list}`)),
  }),
  anyName: (test) => or(...lists.map((list) => exists(list, 'n', test))),
});

const instances = (lists: Cel[], named: Feature['named']): Feature => ({
  named,
  anyInstance: (test) => or(...lists.map((list) => exists(list, 'd', test))),
});

const LINK = {
  name: always('d.name'),
  operstate: text('d.state'),
  mtu: count('d.mtu'),
  speed: number('d.reportedSpeed', 'd.reportedSpeed != 0'),
};

const SRIOV = {
  sriov_numvfs: number('d.sriovVfs', 'd.sriovCapable'),
  sriov_totalvfs: number('d.sriovTotalVfs', 'd.sriovCapable'),
};

function hugePages(name: string): Element {
  const size = /^hugepages-(.+)/.exec(name)?.[1] ?? '';
  const isOfSize = isAmong('h.size', [quoted(size)]);
  return number(
    `memory.hugePages.filter(h, ${isOfSize})[0].pages`,
    exists('memory.hugePages', 'h', isOfSize),
  );
}

export const FEATURES: ReadonlyMap<string, Feature> = new Map(
  Object.entries<Feature>({
    'cpu.cpuid': { open: (name) => ({ type: 'flag', present: cpuFlag(name) }) },
    'cpu.model': { named: labels('cpu-model.', 'vendor_id', 'family', 'id', 'hypervisor') },
    'cpu.cstate': { named: labels('cpu-cstate.', 'enabled') },
    'cpu.pstate': { named: labels('cpu-pstate.', 'status', 'turbo', 'scaling_governor') },
    'cpu.topology': {
      named: { hardware_multithreading: either('cpu.smt'), socket_count: count('cpu.sockets') },
    },
    'cpu.security': {
      named: {
        'sgx.enabled': ifOn('security.sgx'),
        'sgx.epc': count('security.sgxBytes', 'security.sgx'),
        'tdx.enabled': ifOn('security.tdx'),
        'tdx.total_keys': count('security.tdxKeys', 'security.tdx'),
        'tdx.protected': ifOn('"tdx_guest" in cpu.flags'),
        'sev.enabled': ifOn('security.sev'),
        'sev.es.enabled': ifOn('security.sevEs'),
        'sev.snp.enabled': ifOn('security.sevSnp'),
        'sev.asids': count('security.sevKeys', 'security.sev'),
        'sev.encrypted_state_ids': count('security.sevEsKeys', 'security.sev'),
        'se.enabled': ifOn('security.secureExecution'),
      },
    },
    'cpu.rdt': map('cpu.rdt'),
    'cpu.sst': { named: { 'bf.enabled': ifOn('cpu.sstBaseFrequency') } },
    'cpu.coprocessor': { named: { nx_gzip: ifOn('cpu.nxGzip') } },

    'kernel.version': {
      named: {
        ...labels('kernel-version.', 'full', 'revision'),
        major: number('kernel.major'),
        minor: number('kernel.minor'),
      },
    },
    'kernel.config': map('kconfig.options'),
    'kernel.loadedmodule': { ...flags('modules.loaded'), exists: 'modules.loadable' },
    'kernel.enabledmodule': flags('modules.loaded', 'modules.builtInFiles'),
    'kernel.selinux': { named: { enabled: either('security.selinux == "enforcing"') } },
    'kernel.kvm': { named: { enabled: either('platform.kvm') } },

    'local.feature': map('nfdFeatures.values'),

    'memory.numa': {
      exists: 'numa.nodes > 0',
      named: {
        is_numa: either('numa.nodes > 1', undefined, 'numa.nodes > 0'),
        node_count: count('numa.nodes'),
      },
    },
    'memory.swap': { named: { enabled: either('memory.swapOn') } },
    'memory.hugepages': {
      named: { enabled: either(exists('memory.hugePages', 'h', 'h.pages > 0')) },
      open: hugePages,
      anyName: (test) => exists('memory.hugePages.map(h, "hugepages-" + h.size)', 'n', test),
    },
    'memory.nv': instances(['memory.persistentDevices'], {
      name: always('d.name'),
      devtype: text('d.type'),
      mode: text('d.mode'),
    }),

    'network.device': {
      named: { ...LINK, ...SRIOV },
      // A virtual function has none of its own, and so lacks those fields.
      anyInstance: (test) =>
        or(
          exists('network.links', 'd', test),
          exists(
            'network.functionLinks',
            'd',
            test.replaceAll('d.sriovCapable', 'false').replaceAll(/d\.sriov\w+/g, '0'),
          ),
        ),
    },
    'network.virtual': instances(['network.virtualLinks'], LINK),
    'pci.device': instances(['pci.devices'], {
      class: always('d.class'),
      vendor: always('d.vendor'),
      device: always('d.device'),
      subsystem_vendor: text('d.subsystemVendor'),
      subsystem_device: text('d.subsystemDevice'),
      sriov_totalvfs: SRIOV.sriov_totalvfs,
      'iommu_group/type': text('d.iommuGroupType'),
      'iommu/intel-iommu/version': text('d.iommuVersion'),
    }),
    'usb.device': {
      named: {
        class: always('c'),
        vendor: always('d.vendor'),
        device: always('d.device'),
        serial: text('d.serial'),
      },
      anyInstance: (test) =>
        exists(
          'usb.devices',
          'd',
          exists('(d.class == "00" ? d.interfaceClasses : [d.class])', 'c', test),
        ),
    },
    'storage.block': instances(['storage.blockDevices'], {
      name: always('d.name'),
      rotational: either('d.rotational', ['1', '0']),
      dax: either('d.dax', ['1', '0']),
      zoned: text('d.zoned'),
      nr_zones: number('d.zones', 'd.zoned != ""'),
    }),

    'system.osrelease': {
      named: labels('system-os_release.', 'VERSION_ID.major', 'VERSION_ID.minor'),
      open(name) {
        const element = entry('os.release', name);
        return {
          ...element,
          present: and(element.present, not(`${quoted(name)} in os.unsetKeys`)),
        };
      },
      anyName: (test) => exists('os.release', 'n', and(test, '!(n in os.unsetKeys)')),
    },
    'system.dmiid': {
      ...map('system.dmi'),
      named: {
        chassis_asset_tag: text('system.assetTag'),
        board_asset_tag: text('system.boardAssetTag'),
      },
    },
    'system.name': { named: { nodename: always('node.name') } },
  }),
);
