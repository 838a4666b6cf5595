import type { MetadataClient, MetadataService } from '../../host/metadata.js';
import type { ProbeOptions } from '../probe.js';

/** A field of /sys/class/dmi/id in lower case; empty if the firmware has none. */
export type Firmware = (field: string) => string;

export interface Instance {
  instanceType: string;
  zone: string;
  zoneId: string;
  region: string;
  capacityType: 'spot' | 'on-demand';
}

/** Each field fails or goes missing by itself. */
export type InstanceAnswers = { [Field in keyof Instance]?: Promise<Instance[Field] | undefined> };

export interface CloudProvider {
  name: string;
  matches(firmware: Firmware): boolean;
  /** May throw where the provider's own variables forbid asking. */
  service(environment: ProbeOptions['environment']): MetadataService;
  /** Fields whose standard key the provider's controller fills from something that metadata lacks. */
  notStandard?: (keyof Instance)[];
  /** Asks for single values, never a document that may hold secrets. Answers as the provider's controller would label. */
  ask(client: MetadataClient, environment: ProbeOptions['environment']): InstanceAnswers;
}

export const LINK_LOCAL_ORIGIN = 'http://169.254.169.254';
export const LINK_LOCAL_IPV6_ORIGIN = 'http://[fe80::a9fe:a9fe%]';

/** The address that an override variable gives, with or without its scheme. */
export function urlFrom(
  environment: ProbeOptions['environment'],
  variable: string,
): URL | undefined {
  const value = environment[variable]?.trim();
  if (!value) return undefined;
  const url = value.includes('://') ? value : `http://${value}`;
  if (URL.canParse(url) && new URL(url).protocol === 'http:') return new URL(url);
  throw new Error(`${variable} is not a plain HTTP address`);
}

/** The region of a zone such as europe-west4-a. */
export function withoutLastPart(zone: string | undefined): string | undefined {
  return zone?.slice(0, Math.max(zone.lastIndexOf('-'), 0));
}

/** Maps a provider's word for how an instance is paid for. Any other word gives no label. */
export function capacityType(words: { spot: string; onDemand: string }) {
  return (answer: string | undefined): Instance['capacityType'] | undefined => {
    const word = answer?.toLowerCase();
    if (word === words.spot) return 'spot';
    return word === words.onDemand ? 'on-demand' : undefined;
  };
}
