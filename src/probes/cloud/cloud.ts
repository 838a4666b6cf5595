import { messageOf } from '../../model/errors.js';
import type { HostFiles } from '../../host/files.js';
import { valueProblem } from '../../model/syntax.js';
import { ProbeError, type Probe } from '../probe.js';
import { DMI, readDmi, requireSys } from '../sysfs.js';
import type { CloudProvider, Instance, InstanceAnswers } from './provider.js';
import { PROVIDERS } from './providers.js';

const PLAUSIBLE_VALUE = /^[^\p{Cc}<>{}]{1,256}$/u;

/** A field that the provider has no way to give is left out. */
type CloudFacts = { provider?: string } & Partial<Record<keyof Instance, string | null>>;

/** Only the very value that the provider's controller would write. */
function standard(name: keyof Instance) {
  return (facts: CloudFacts) => {
    const isStandard = !PROVIDERS.find((p) => p.name === facts.provider)?.notStandard?.includes(
      name,
    );
    return isStandard && !valueProblem(facts[name] ?? '') ? facts[name] : undefined;
  };
}

export const cloud: Probe<CloudFacts> = {
  name: 'cloud',
  doc: "The cloud instance. The agent asks [the provider's metadata service](sources.md#cloud), but only when the firmware or `--cloud` names a provider. A standard key is set only where the metadata gives the value that the provider's own controller would write.",
  readOnce: true,
  facts: {
    provider: ['string', 'The provider, such as `aws`. It is empty on a host that is in no cloud'],
    instanceType: ['string', 'The instance type, such as `m6i.large`'],
    zone: ['string', 'The zone, such as `eu-west-1b`'],
    zoneId: ['string', "The physical zone's id, which is the same for every account"],
    region: ['string', 'The region, such as `eu-west-1`'],
    capacityType: ['string', '`spot` or `on-demand`'],
  },
  // Location has standard keys only: Cluster Autoscaler balances no groups that differ in another.
  labels: [
    {
      key: 'cloud.provider',
      example: 'aws',
      doc: `One of ${PROVIDERS.map(({ name }) => `\`${name}\``).join(', ')}`,
      fact: 'provider',
    },
    {
      key: 'cloud.instance-type',
      example: 'm6i.large',
      doc: 'The instance type',
      fact: 'instanceType',
    },
    {
      key: 'cloud.capacity-type',
      example: 'spot',
      doc: '`spot` or `on-demand`, where the provider says which',
      fact: 'capacityType',
    },
    {
      key: 'node.kubernetes.io/instance-type',
      example: 'm6i.large',
      doc: 'The instance type, under the standard key',
      fact: 'instanceType',
      value: standard('instanceType'),
    },
    {
      key: 'topology.kubernetes.io/zone',
      example: 'eu-west-1b',
      doc: 'The zone',
      fact: 'zone',
      value: standard('zone'),
    },
    {
      key: 'topology.kubernetes.io/region',
      example: 'eu-west-1',
      doc: 'The region',
      fact: 'region',
      value: standard('region'),
    },
  ],
  async read({ host, options }) {
    const provider = PROVIDERS.find(({ name }) => name === options.cloud) ?? recognise(host.files);
    if (!provider) return {};
    for (const fact of ['instanceType', 'zone', 'zoneId', 'region', 'capacityType'])
      host.files.evidence?.note('metadata', `the metadata service of ${provider.name}`, fact);
    const client = await host.metadata(provider.service(options.environment));
    return collect(provider.name, provider.ask(client, options.environment));
  },
};

function recognise(files: HostFiles): CloudProvider | undefined {
  requireSys(files);
  const fields = new Map<string, string | null>();
  const firmware = (name: string) => {
    if (!fields.has(name)) fields.set(name, readDmi(files, name));
    return fields.get(name)?.toLowerCase() ?? '';
  };
  const provider = PROVIDERS.find((each) => each.matches(firmware));
  const [empty] = [...fields].find(([, value]) => value === null) ?? [];
  if (!provider && empty) throw new Error(`${DMI}/${empty} is empty`);
  return provider;
}

async function collect(provider: string, answers: InstanceAnswers): Promise<CloudFacts> {
  const results = await Promise.allSettled(
    Object.entries(answers).map(async ([name, answer]) => {
      const value = await answer;
      // Something other than the service may answer, with a web page for instance.
      if (value && (typeof value !== 'string' || !PLAUSIBLE_VALUE.test(value)))
        throw new Error(`the reply for ${name} is not a name`);
      return value ? [[name, value] as const] : [];
    }),
  );
  const values = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  // An instance never loses its type or zone, so a value that the service omits is unknown.
  const unknown = Object.keys(answers).map((name) => [name, null] as const);
  const facts =
    values.length > 0 ? { provider, ...Object.fromEntries([...unknown, ...values]) } : undefined;
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw new ProbeError(`${provider}: ${messageOf(failure.reason)}`, facts);
  if (!facts) throw new Error(`${provider}: the metadata service has none of the expected values`);
  return facts;
}
