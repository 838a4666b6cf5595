import { parseSelector } from '../model/selector.js';
import { isDnsSubdomain, keyProblem, valueProblem } from '../model/syntax.js';
import { TAINT_EFFECTS } from '../model/taints.js';
import { PROBES } from '../probes/list.js';
import { checked, duration, flag, list, oneOf, parsed, section, textMap } from './fields.js';

export const MAX_RULES = 500;
const MAX_POOLS = 200;
const MAX_TAINTS_OR_CONDITIONS = 32;
const MAX_EXPRESSION_LENGTH = 16 * 1024;

const exactKey = checked(
  (key) => keyProblem(key) && `expected an exact label key; ${keyProblem(key)}`,
);
const name = checked(
  (text) =>
    (!text || valueProblem(text)) && 'expected a name of up to 63 letters, digits, "-", "_" or "."',
);
const expression = checked(
  (text) =>
    (!text && 'is empty') || (text.length > MAX_EXPRESSION_LENGTH && 'is longer than 16 KiB'),
  { type: ['string', 'boolean'] },
);

// As with labels, a key or a value that Kubernetes would reject costs only itself.
const someText = checked((text) => !text && 'is empty');

const taint = section(
  {
    key: [someText, 'Such as example.com/gpu'],
    value: [parsed((text) => text, { type: ['string', 'number', 'boolean'] }), 'Empty by default'],
    effect: [oneOf('effect', TAINT_EFFECTS), 'What it does to pods that do not tolerate it'],
  },
  ['key', 'effect'],
);

const condition = section({ type: [someText, 'Such as AllGpusPresent'] }, ['type']);

const rule = section(
  {
    name: [name, 'Names the rule in the status, and for later rules'],
    when: [expression, 'CEL that gives true or false. With none, the rule always applies'],
    labels: [textMap('labels'), 'Fixed labels'],
    labelsFrom: [expression, 'CEL that gives a map of labels'],
    annotations: [textMap('annotations'), 'Fixed annotations'],
    resources: [
      textMap('resources', ['string', 'integer']),
      'Extended resources: each an amount, or CEL that gives one',
    ],
    taints: [list(taint, MAX_TAINTS_OR_CONDITIONS), 'Taints to have while the rule matches'],
    conditions: [
      list(condition, MAX_TAINTS_OR_CONDITIONS),
      'Node conditions that are True while the rule matches, and False while it does not',
    ],
  },
  ['name'],
);

const nodeClass = section(
  {
    group: [
      checked((text) => !isDnsSubdomain(text) && 'expected a lower-case DNS name'),
      'An API group, such as metal.example.com',
    ],
    kind: [name, 'Such as RackClass'],
    name: [name, "The class's name"],
  },
  ['group', 'kind', 'name'],
);

const hex = (digits: string) =>
  parsed((text) => {
    if (!new RegExp(`^[\\da-f]{${digits}}$`, 'i').test(text))
      throw new Error(`expected ${digits.replace(',', ' to ')} hex digits`);
    return text.toLowerCase();
  });
const upperCase = parsed((text) => text.toUpperCase().replace(/^CONFIG_/, ''));
const DEVICE_FIELDS = ['class', 'vendor', 'device'] as const;

const nfd = section({
  labels: [flag, "Also publish Node Feature Discovery's labels, and read its feature files"],
  objects: [flag, "Follow NodeFeatureRules, and this Node's NodeFeatures"],
  taints: [flag, 'Also publish the taints of NodeFeatureRules'],
  pciClasses: [list(hex('1,4')), "NFD's sources.pci.deviceClassWhitelist"],
  pciFields: [
    list(oneOf('field', [...DEVICE_FIELDS, 'subsystem_vendor', 'subsystem_device'] as const)),
    "NFD's sources.pci.deviceLabelFields",
  ],
  usbClasses: [list(hex('1,2')), "NFD's sources.usb.deviceClassWhitelist"],
  usbFields: [list(oneOf('field', DEVICE_FIELDS)), "NFD's sources.usb.deviceLabelFields"],
  onlyCpuFlags: [list(upperCase), "NFD's sources.cpu.cpuid.attributeWhitelist"],
  hiddenCpuFlags: [list(upperCase), "NFD's sources.cpu.cpuid.attributeBlacklist"],
  kernelOptions: [list(upperCase), "NFD's sources.kernel.configOpts"],
});

const selector = parsed(parseSelector);
const probeName = oneOf(
  'probe',
  PROBES.map((probe) => probe.name),
);
const probes = section({ disable: [list(probeName), 'Probes to turn off'] });

const pool = section(
  {
    name: [name, 'Names the pool in the status and in explain'],
    selector: [selector, "A label selector in kubectl's notation"],
    labels: [textMap('labels'), 'More fixed labels'],
    rules: [list(rule, MAX_RULES), 'More rules'],
    require: [list(selector), 'More requirements'],
    probes: [probes, 'More probes to turn off'],
  },
  ['name', 'selector'],
);

export const configSchema = section({
  interval: [duration(100), 'How often to probe'],
  removalGrace: [duration(0), 'How long a fact must be gone before its label goes'],
  probes: [probes, 'Which probes run'],
  labels: [textMap('labels'), 'Fixed labels'],
  allowRestricted: [list(exactKey), 'Exact restricted keys to write all the same'],
  nodeClass: [nodeClass, 'Gives the label GROUP/lower-case-kind: NAME'],
  rules: [list(rule, MAX_RULES), 'Labels, taints and other entries that depend on facts'],
  require: [list(selector), "Label selectors that the host's own results must satisfy"],
  pools: [
    list(pool, MAX_POOLS),
    'More settings for groups of Nodes. Each that matches applies, in order',
  ],
  nfd: [nfd, 'Standing in for Node Feature Discovery'],
  liftTaint: [flag, 'Remove the taint hostcaps.dev/not-ready once the requirements are met'],
  report: [flag, "Keep this Node's HostReport. The chart turns it on"],
});
