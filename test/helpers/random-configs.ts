// Random configs, Helm values and NodeFeatureRules. They share few keys, so that one undoes another.
import fc from 'fast-check';
import { ruleObject } from './object-cluster.js';

const oneOf = (...values) => fc.constantFrom(...values);
const someOf = (values, maxLength) => fc.subarray(values, { maxLength });
const seldom = (arbitrary) => fc.oneof(fc.constant(undefined), fc.constant(undefined), arbitrary);
const mapOf = (keys, values, maxKeys = 2) =>
  fc.dictionary(oneOf(...keys), values, { maxKeys, noNullPrototype: true });

export const THEIRS = 'example.com/theirs';
export const IGNORED = 'example.com/a';
const KEYS = [
  IGNORED,
  'example.com/b',
  'other.org/c',
  'sub.vendor.io/d',
  'hostcaps.dev/mine',
  THEIRS,
];
const ODD_KEYS = ['karpenter.sh/x', 'hostcaps.dev/cpu.vendor', 'topology.kubernetes.io/zone'];
const labels = mapOf([...KEYS, ...KEYS, ...ODD_KEYS], oneOf('one', 'two'), 3);

const TESTS = [
  'cpu.threads >= 16',
  'cpu.sockets > 1 || numa.nodes > 1',
  'arch.name == "amd64"',
  '"avx2" in cpu.flags',
  'pci.devices.exists(d, d.vendor == "8086")',
  'pci.devices.exists(d, d.driver != "")',
  'gpu.devices.size() > 0',
  'storage.disks.exists(d, d.nvme)',
  'network.links.exists(l, l.mtu >= 1500)',
  'system.vendor.contains("e")',
  'os.release["ID"] == "debian" && kernel.major >= 6',
  'memory.gib > 8',
  'node.labels[?"pool"].orValue("") == "a"',
  '"example.com/b" in node.labels',
  'node.name.endsWith("1")',
  '!("quiet" in kernel.cmdline)',
  'pathExists("/etc/os-release")',
];

const taints = fc
  .record({
    key: oneOf('example.com/t', 'other.org/u', 'hostcaps.dev/v'),
    value: oneOf('', 'x'),
    effect: oneOf('NoSchedule', 'NoExecute', 'PreferNoSchedule'),
  })
  .map((taint) => [taint]);

const rule = fc.record({
  when: fc.option(oneOf(...TESTS), { nil: undefined }),
  labels: labels.filter((map) => Object.keys(map).length > 0),
  labelsFrom: seldom(
    oneOf('{"example.com/cores": string(cpu.cores)}', '{"sub.vendor.io/" + arch.name: os.id}'),
  ),
  annotations: seldom(mapOf(KEYS, oneOf('a note', 'another'))),
  resources: seldom(
    mapOf(['example.com/slots', 'other.org/units'], oneOf('2', '1k', 'cpu.threads')),
  ),
  taints: seldom(taints),
  conditions: seldom(oneOf('Sound', 'example.com/Wired').map((type) => [{ type }])),
});

const named = (items, prefix) =>
  items.map((item, index) => ({ name: `${prefix}${index}`, ...item }));
const rules = (minLength, maxLength) =>
  fc.array(rule, { minLength, maxLength }).map((items) => named(items, 'r'));
const probes = someOf(['usb', 'pci', 'cpu', 'storage', 'numa'], 1).map((disable) => ({ disable }));
const required = someOf(
  ['hostcaps.dev/cpu.vendor=intel', 'example.com/b', 'hostcaps.dev/os.id'],
  2,
);

const pool = fc.record({
  selector: oneOf('pool=a', 'pool!=a', 'kubernetes.io/arch=amd64', 'example.com/b'),
  labels,
  rules: rules(0, 1),
  probes: seldom(probes),
  require: seldom(required),
});

const withOwnRuleNames = (each) => ({
  ...each,
  rules: each.rules.map((one) => ({ ...one, name: `${each.name}-${one.name}` })),
});

export const configs = fc.record({
  labels,
  rules: rules(1, 4),
  pools: fc.array(pool, { maxLength: 2 }).map((items) => named(items, 'p').map(withOwnRuleNames)),
  probes: seldom(probes),
  require: seldom(required),
  liftTaint: seldom(fc.constant(true)),
  allowRestricted: seldom(fc.constant(['karpenter.sh/x'])),
  nfd: fc.record({
    labels: oneOf(false, false, true),
    objects: fc.boolean(),
    taints: fc.boolean(),
  }),
});

export const helmValues = fc.record({
  config: configs,
  admissionPolicy: fc.record({
    extraKeys: someOf(['other.org/c', 'other.org/u', 'sub.vendor.io/amd64', 'bare'], 2),
    extraDomains: someOf(['vendor.io', 'example.com'], 1),
  }),
});

const TERMS = [
  { feature: 'pci.device', matchExpressions: { vendor: { op: 'In', value: ['8086'] } } },
  { feature: 'cpu.cpuid', matchExpressions: { AVX2: { op: 'Exists' } } },
  { feature: 'kernel.version', matchExpressions: { major: { op: 'Gt', value: ['5'] } } },
  { feature: 'system.osrelease', matchExpressions: { ID: { op: 'In', value: ['debian'] } } },
  { feature: 'vendor.card', matchExpressions: { present: { op: 'Exists' } } },
];

export const ruleObjects = fc
  .tuple(
    oneOf('first', 'second'),
    fc.record({
      matchFeatures: someOf(TERMS, 2),
      labels: mapOf([...KEYS, 'bare-name', 'cpu-model.vendor_id'], oneOf('one', 'three'), 4),
      extendedResources: seldom(fc.constant({ 'vendor.io/cards': '4' })),
      taints: seldom(taints),
    }),
  )
  .map(([name, spec]) => ruleObject(name, spec));
