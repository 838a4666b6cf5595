// Generated hosts, files, rules, configs and edits. They share a few keys, so that they meet often.
import fc from 'fast-check';
import { DEFAULT_CONFIG } from '../../src/config/config.js';
import { STARTUP_TAINT_IDS } from '../../src/model/entries.js';
import { parseSelector } from '../../src/model/selector.js';
import { compileRules } from '../../src/rules/compile.js';
import { distro, FAILED, factsOf, folder, gpus, inZone, UNREADABLE } from './planning.js';

export const ZONE = 'topology.kubernetes.io/zone';
const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const GPU = 'pci.hostcaps.dev/0302_10de';
const ROLE = 'node-role.kubernetes.io/gpu';
const OPEN_KEYS = ['example.com/a', 'example.com/b', 'example.com/c', 'hostcaps.dev/mine'];
const KEYS = [...OPEN_KEYS, ...OPEN_KEYS, 'local.hostcaps.dev/x', ZONE, GPU, ROLE];
const RESOURCE = 'example.com/dongles';
const TAINT = { key: 'example.com/t', effect: 'NoSchedule' };
export const TAINT_ID = 'taint:example.com/t:NoSchedule';

const key = fc.constantFrom(...KEYS);
const value = fc.constantFrom('1', '2');
const some = (item, maxLength) => fc.array(item, { maxLength, size: 'max' });
const maybe = (item, freq = 2) => fc.option(item, { nil: undefined, freq });
const labels = some(fc.tuple(key, value), 2);
const rarely = (rare, usual) => fc.oneof({ arbitrary: usual, weight: 7 }, fc.constant(rare));

const atom = fc.oneof(
  fc.constantFrom(
    'os.id == "ubuntu"',
    'size(pci.devices) > 0',
    'pci.devices[1].vendor == "10de"',
    'cloud.zone == "1"',
    '"x" in features.values',
    'node.labels.exists(k, k.startsWith("example.com/"))',
    'node.labels.all(k, !k.endsWith("/a"))',
    'size(node.labels.filter(k, k.startsWith("local.") || k.startsWith("loc"))) == 0',
    'EARLIER',
  ),
  key.map((each) => `"${each}" in node.labels`),
  key.map((each) => `node.labels["${each}"] == "1"`),
);
const literal = fc.oneof(
  atom,
  atom.map((each) => `!(${each})`),
);
const joined = fc
  .tuple(literal, fc.constantFrom('&&', '||'), literal)
  .map((each) => each.join(' '));
const condition = fc.oneof(
  literal,
  joined,
  joined.map((each) => `!(${each})`),
);
const computed = fc.oneof(
  key.map((each) => `{"${each}": size(pci.devices)}`),
  fc.tuple(key, key).map(([to, from]) => `{"${to}": node.labels["${from}"], "distro": os.id}`),
  fc.constant('{"example.com/" + (os.id == "ubuntu" ? "a" : "b"): "1"}'),
);
const rule = fc.record({
  name: fc.constantFrom('one', 'two', 'three', 'four', 'five'),
  when: maybe(condition, 6),
  labels,
  labelsFrom: maybe(computed),
  annotations: some(fc.tuple(fc.constant('example.com/note'), value), 1),
  resources: some(
    fc.tuple(fc.constant(RESOURCE), fc.constantFrom('3', 'size(pci.devices) + 1')),
    1,
  ),
  taints: some(
    value.map((each) => ({ ...TAINT, value: each })),
    1,
  ),
  conditions: some(fc.constant({ type: 'Sound' }), 1),
});
const requirement = fc
  .tuple(key, fc.constantFrom('KEY', '!KEY', 'KEY=1', 'KEY!=1'))
  .map(([each, form]) => form.replace('KEY', each));

const rules = (maxLength) =>
  fc.uniqueArray(rule, { maxLength, size: 'max', selector: ({ name }) => name });
const pool = fc.record({
  selector: requirement,
  labels,
  rules: rules(1),
  require: some(requirement, 1),
  disabledProbes: rarely(['os'], fc.constant([])),
});

const settings = fc.record({
  labels,
  rules: rules(4),
  pools: some(pool, 2),
  require: some(requirement, 2),
  liftTaint: fc.boolean(),
  allowRestricted: some(fc.constant(ROLE), 1),
  disabledProbes: rarely(['pci'], fc.constant([])),
});
const file = labels.map((pairs) =>
  ['# features', ...pairs.map((pair) => pair.join('='))]
    .join('\n')
    .replace('local.hostcaps.dev/', ''),
);
const host = fc.record({
  os: rarely(FAILED, fc.constantFrom('ubuntu', 'debian').map(distro)),
  cloud: rarely(FAILED, maybe(value).map(inZone)),
  pci: rarely(FAILED, fc.nat(2).map(gpus)),
  files: fc.dictionary(fc.constantFrom('a', 'b'), rarely(UNREADABLE, file)),
});
const edit = fc.oneof(
  fc.tuple(fc.constantFrom(...KEYS, BETA_ZONE), maybe(value), fc.record({ coOwn: fc.boolean() })),
  fc.constantFrom([`resource:${RESOURCE}`, '0'], [STARTUP_TAINT_IDS[0], '']),
  fc.tuple(fc.constant(TAINT_ID), maybe(fc.constant('theirs'))),
);

/** Each step changes the host, the config or both, and other writers edit the Node. */
export const history = fc
  .tuple(
    fc.record({ host, settings, edits: some(edit, 2) }),
    fc.array(fc.record({ host: maybe(host), settings: maybe(settings), edits: some(edit, 2) }), {
      minLength: 1,
      maxLength: 3,
    }),
  )
  .map(([first, later]) =>
    later.reduce(
      (steps, step) => [
        ...steps,
        {
          ...step,
          host: step.host ?? steps.at(-1).host,
          settings: step.settings ?? steps.at(-1).settings,
        },
      ],
      [first],
    ),
  );

export function factsIn({ files, ...readings }) {
  const sorted = Object.fromEntries(
    Object.entries(files).toSorted(([a], [b]) => a.localeCompare(b)),
  );
  return factsOf({ features: folder(sorted), ...readings });
}

export function configIn({ rules: own, pools, ...rest }) {
  const texts = [
    ...textsOf(own),
    ...pools.flatMap((each, index) =>
      textsOf(each.rules.map((one) => ({ ...one, name: 'pooled', pool: `pool${index}` }))),
    ),
  ];
  return {
    ...DEFAULT_CONFIG,
    ...parsed(rest),
    rules: compileRules(texts),
    pools: pools.map((each, index) => ({
      ...parsed(each),
      name: `pool${index}`,
      selector: parseSelector(each.selector),
    })),
  };
}

function parsed({ labels: fixed, require, ...rest }) {
  return { ...rest, labels: new Map(fixed), require: require.flatMap(parseSelector) };
}

function textsOf(list) {
  return list.map((each, index) => ({
    ...each,
    resources: new Map(each.resources),
    when: each.when?.replaceAll('EARLIER', index > 0 ? `rules.${list[index - 1].name}` : 'true'),
  }));
}
