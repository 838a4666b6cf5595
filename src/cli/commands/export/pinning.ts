// The labels that would tie a whole pool to where one host happens to run, or to how it was bought.
import { isLabelId, type Entries, type Labels } from '../../../model/entries.js';
import { toLabelValue } from '../../../model/syntax.js';

export interface Host {
  name: string;
  /** What the agent gives it. */
  entries: Entries;
  /** All that is known of it, with other writers' labels. */
  allLabels?: Labels;
  /** The facts of the source `cloud`. */
  cloud?: object;
}

// A key is matched by its name, since each cloud, autoscaler and CSI driver has a domain of its own.
const PINS = [
  { what: 'zone', facts: ['zone', 'zoneId'], name: /(^|[./])(availability[_-]?)?zone([_-]?id)?$/i },
  { what: 'region', facts: ['region'], name: /(^|[./])region$/i },
  {
    what: 'instance type',
    facts: ['instanceType'],
    name: /(^|[./])(instance|machine)[_-]?(type|family|size)$/i,
  },
  {
    what: 'capacity type',
    facts: ['capacityType'],
    name: /(^|[./])capacity[_-]?type$|\/(gke-spot|gke-preemptible|gke-provisioning|scalesetpriority)$/i,
  },
  { what: 'host', facts: [], name: /^kubernetes\.io\/hostname$/ },
];

/** What a key would pin the pool to, if anything. */
export function pinFinder({
  entries: labels,
  allLabels = labels,
  cloud = {},
}: Host): (key: string) => string | undefined {
  const known = [...allLabels].filter(([id]) => isLabelId(id));
  const copies = new Map<string, string>();
  for (const { what, facts, name } of PINS) {
    const values = [
      ...known.filter(([key]) => name.test(key)).map(([, value]) => value),
      ...facts.map((fact) => Reflect.get(cloud, fact) as unknown),
    ];
    for (const value of values)
      if (typeof value === 'string' && isDistinctive(value)) copies.set(toLabelValue(value), what);
  }
  return (key) => {
    // EC2's firmware gives the instance type as the product, even when the metadata service is down.
    if (
      key === 'hostcaps.dev/system.product' &&
      labels.get('hostcaps.dev/system.vendor') === 'Amazon_EC2'
    )
      return 'instance type';
    // A rule or a file can copy the value to any key.
    return PINS.find(({ name }) => name.test(key))?.what ?? copies.get(labels.get(key) ?? '');
  };
}

/** A zone such as 1, or a flag, equals unrelated labels by chance. */
function isDistinctive(value: string): boolean {
  return /[a-z]/i.test(value) && !['true', 'false', 'none'].includes(value);
}
