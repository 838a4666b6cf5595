// Each of NFD's features, and the facts that it is made from.
import { NFD_DOMAIN } from '../../model/keys.js';
import { trimPunctuation } from '../../model/syntax.js';
import type { CpuFacts } from '../../probes/cpu/cpu.js';
import { NFD_FEATURES_SOURCE, type FeatureFacts } from '../../probes/features.js';
import type { KconfigFacts } from '../../probes/kconfig.js';
import type { KernelFacts } from '../../probes/kernel.js';
import type { MemoryFacts } from '../../probes/memory.js';
import type { ModuleFacts } from '../../probes/modules.js';
import type { OsFacts } from '../../probes/os.js';
import type { LabelValue } from '../../probes/probe.js';
import { ifTrue } from '../../probes/sysfs.js';
import type { SystemFacts } from '../../probes/system.js';
import type { UsbFacts } from '../../probes/usb.js';
import { nfdCpuFlags } from '../cpu-flags.js';
import { NFD_DEFAULTS, NFD_LABELS } from '../labels.js';

/** Something made from a few members of one object. It is unknown if any of those is. */
export interface Derived<Value = LabelValue> {
  from: readonly string[];
  /** By default it is the first member. */
  value?: (members: never) => Value;
  /** Only a rule that names it sees it. With `sometimes`, others see what the probe gives anyone. */
  isPrivate?: true | 'sometimes';
}

/** Made from the facts of one probe. */
export type Probed<Value = LabelValue> = Derived<Value> & { probe: string };

export interface Definition {
  /** Undefined from any of these three means that the feature is absent. */
  flags?: Probed<string[] | undefined>;
  attributes?: Probed<Record<string, LabelValue> | undefined>;
  instances?: Probed<object[]> & { fields: Record<string, Derived> };
  /** Attributes with fixed names, each of which can be unknown by itself. */
  named?: Record<string, Probed>;
}

/** Stands for a probe, with the one fact `name`. */
export const NODE = 'node';

function probed<Value = LabelValue>(
  probe: string,
  from: string | string[],
  value?: (facts: never) => Value,
): Probed<Value> {
  return { probe, from: [from].flat(), value };
}

/** The element is `true` or missing. */
const ifOn = (probe: string, fact: string) =>
  probed(probe, fact, (facts: Record<string, boolean>) => ifTrue(facts[fact] ?? false));

/** The element has the value of one of NFD's built-in labels. */
const asLabel = (probe: string, label: string, ...from: string[]) =>
  probed(probe, from, (facts) => NFD_LABELS[probe]?.[1](facts, NFD_DEFAULTS)[label]);

const field = (name: string): Derived => ({ from: [name] });
const digit = (name: string): Derived => ({
  from: [name],
  value: (item: Record<string, boolean | undefined>) =>
    item[name] === undefined ? undefined : Number(item[name]),
});
const ifSriov = (name: string): Derived => ({
  from: [name, 'sriovCapable'],
  value: (item: Record<string, number>) => (item.sriovCapable ? item[name] : undefined),
});
const keyCount = (count: string, technology: string) =>
  probed('security', [count, technology], (facts: Record<string, number>) =>
    facts[technology] ? facts[count] || undefined : undefined,
  );

const LINK_FIELDS: Record<string, Derived> = {
  // A name may hold a MAC address.
  name: { ...field('name'), isPrivate: 'sometimes' },
  operstate: field('state'),
  mtu: field('mtu'),
  speed: field('reportedSpeed'),
};

export const FEATURE_TABLE: ReadonlyMap<string, Definition> = new Map(
  Object.entries<Definition>({
    'cpu.cpuid': { flags: probed('cpu', 'flags', (cpu: CpuFacts) => nfdCpuFlags(cpu)) },
    'cpu.model': {
      named: {
        vendor_id: asLabel('cpu', 'cpu-model.vendor_id', 'vendor'),
        family: asLabel('cpu', 'cpu-model.family', 'family'),
        id: asLabel('cpu', 'cpu-model.id', 'model'),
        hypervisor: asLabel('cpu', 'cpu-model.hypervisor', 'hypervisor'),
      },
    },
    'cpu.cstate': { named: { enabled: probed('cpu', 'idleStates') } },
    'cpu.pstate': {
      named: {
        status: asLabel('cpu', 'cpu-pstate.status', 'pstateMode'),
        turbo: asLabel('cpu', 'cpu-pstate.turbo', 'pstateMode'),
        scaling_governor: asLabel('cpu', 'cpu-pstate.scaling_governor', 'commonGovernor'),
      },
    },
    'cpu.topology': {
      named: {
        hardware_multithreading: probed('cpu', 'smt'),
        socket_count: probed('cpu', 'sockets'),
      },
    },
    'cpu.security': {
      named: {
        'sgx.enabled': ifOn('security', 'sgx'),
        'sgx.epc': keyCount('sgxBytes', 'sgx'),
        'tdx.enabled': ifOn('security', 'tdx'),
        'tdx.total_keys': keyCount('tdxKeys', 'tdx'),
        'tdx.protected': asLabel('cpu', 'cpu-security.tdx.protected', 'flags'),
        'sev.enabled': ifOn('security', 'sev'),
        'sev.es.enabled': ifOn('security', 'sevEs'),
        'sev.snp.enabled': ifOn('security', 'sevSnp'),
        'sev.asids': keyCount('sevKeys', 'sev'),
        'sev.encrypted_state_ids': keyCount('sevEsKeys', 'sev'),
        'se.enabled': ifOn('security', 'secureExecution'),
      },
    },
    'cpu.rdt': { attributes: probed('cpu', 'rdt') },
    'cpu.sst': { named: { 'bf.enabled': ifOn('cpu', 'sstBaseFrequency') } },
    'cpu.coprocessor': { named: { nx_gzip: ifOn('cpu', 'nxGzip') } },

    'kernel.version': {
      named: {
        full: probed('kernel', 'version', ({ version }: KernelFacts) =>
          trimPunctuation(version.replaceAll(/[^\w.-]/gu, '_')),
        ),
        major: probed('kernel', 'major'),
        minor: probed('kernel', 'minor'),
        revision: asLabel('kernel', 'kernel-version.revision', 'version'),
      },
    },
    'kernel.config': {
      attributes: probed('kconfig', 'options', ({ options }: KconfigFacts) => options),
    },
    'kernel.loadedmodule': {
      flags: probed('modules', 'loaded', ({ loaded, loadable }: ModuleFacts) =>
        loadable === false ? undefined : loaded,
      ),
    },
    'kernel.enabledmodule': {
      flags: probed('modules', ['loaded', 'builtInFiles'], (modules: ModuleFacts) => [
        ...modules.loaded,
        ...(modules.builtInFiles ?? []),
      ]),
    },
    'kernel.selinux': {
      named: {
        enabled: probed(
          'security',
          'selinux',
          ({ selinux }: { selinux?: string }) => selinux === 'enforcing',
        ),
      },
    },
    'kernel.kvm': { named: { enabled: probed('platform', 'kvm') } },

    'local.feature': { attributes: probed(NFD_FEATURES_SOURCE, 'values') },
    'local.label': { attributes: probed(NFD_FEATURES_SOURCE, ['values', 'files'], localLabels) },

    'memory.numa': {
      attributes: probed('numa', 'nodes', ({ nodes }: { nodes?: number }) =>
        nodes === undefined ? undefined : { is_numa: nodes > 1, node_count: nodes },
      ),
    },
    'memory.swap': { named: { enabled: probed('memory', 'swapOn') } },
    'memory.hugepages': {
      attributes: probed('memory', 'hugePages', ({ hugePages }: MemoryFacts) => ({
        enabled: hugePages.some(({ pages }) => pages > 0),
        ...Object.fromEntries(hugePages.map(({ size, pages }) => [`hugepages-${size}`, pages])),
      })),
    },
    'memory.nv': {
      instances: {
        ...probed('memory', 'persistentDevices'),
        fields: { name: field('name'), devtype: field('type'), mode: field('mode') },
      },
    },

    'network.device': {
      instances: {
        ...probed('network', ['links', 'functionLinks'], (network: Record<string, object[]>) => [
          ...(network.links ?? []),
          ...(network.functionLinks ?? []),
        ]),
        fields: {
          ...LINK_FIELDS,
          sriov_numvfs: ifSriov('sriovVfs'),
          sriov_totalvfs: ifSriov('sriovTotalVfs'),
        },
      },
    },
    'network.virtual': { instances: { ...probed('network', 'virtualLinks'), fields: LINK_FIELDS } },
    'pci.device': {
      instances: {
        ...probed('pci', 'devices'),
        fields: {
          class: field('class'),
          vendor: field('vendor'),
          device: field('device'),
          subsystem_vendor: field('subsystemVendor'),
          subsystem_device: field('subsystemDevice'),
          sriov_totalvfs: ifSriov('sriovTotalVfs'),
          'iommu_group/type': field('iommuGroupType'),
          'iommu/intel-iommu/version': field('iommuVersion'),
        },
      },
    },
    'usb.device': {
      instances: {
        ...probed('usb', 'devices', ({ devices }: UsbFacts) =>
          devices.flatMap((device) =>
            device.class === '00'
              ? device.interfaceClasses.map((each) => ({ ...device, class: each }))
              : device,
          ),
        ),
        fields: {
          class: field('class'),
          vendor: field('vendor'),
          device: field('device'),
          serial: { ...field('serial'), isPrivate: true },
        },
      },
    },
    'storage.block': {
      instances: {
        ...probed('storage', 'blockDevices'),
        fields: {
          name: field('name'),
          rotational: digit('rotational'),
          dax: digit('dax'),
          zoned: field('zoned'),
          nr_zones: field('zones'),
        },
      },
    },

    'system.osrelease': { attributes: probed('os', ['release', 'unsetKeys'], osRelease) },
    'system.dmiid': {
      attributes: probed('system', 'dmi', ({ dmi }: SystemFacts) =>
        dmi && Object.keys(dmi).length > 0 ? dmi : undefined,
      ),
      named: {
        chassis_asset_tag: { ...probed('system', 'assetTag'), isPrivate: true },
        board_asset_tag: { ...probed('system', 'boardAssetTag'), isPrivate: true },
      },
    },
    'system.name': { named: { nodename: probed(NODE, 'name') } },
  }),
);

function osRelease(os: OsFacts): Record<string, LabelValue> {
  const labels = NFD_LABELS.os?.[1](os as never, NFD_DEFAULTS);
  return {
    ...os.release,
    ...Object.fromEntries(os.unsetKeys?.map((key) => [key, undefined]) ?? []),
    'VERSION_ID.major': labels?.['system-os_release.VERSION_ID.major'],
    'VERSION_ID.minor': labels?.['system-os_release.VERSION_ID.minor'],
  };
}

/** The files' labels are known by their full keys, and NFD has them as they were written. */
function localLabels({ values, files }: FeatureFacts): Record<string, string> {
  const written = new Map(Object.entries(values ?? {}));
  const asWritten = (key: string) =>
    !written.has(key) && key.startsWith(`${NFD_DOMAIN}/`) ? key.slice(NFD_DOMAIN.length + 1) : key;
  const unlabelled = new Set(files.flatMap((file) => file.unlabelled ?? []).map(asWritten));
  return Object.fromEntries([
    ...[...written].filter(([key]) => !unlabelled.has(key)),
    ...files
      .flatMap(({ labels }) => Object.entries(labels ?? {}))
      .map(([key, value]) => [asWritten(key), value] as const),
  ]);
}
