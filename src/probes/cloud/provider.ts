import type { MetadataClient, MetadataService } from '../../host/metadata.js';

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
  service: MetadataService;
  /** Asks for single values, never a document that may hold secrets. Answers as the provider's controller would label. */
  ask(client: MetadataClient): InstanceAnswers;
}

export const LINK_LOCAL_ORIGIN = 'http://169.254.169.254';

/** Maps a provider's word for how an instance is paid for. Any other word gives no label. */
export function capacityType(words: { spot: string; onDemand: string }) {
  return (answer: string | undefined): Instance['capacityType'] | undefined => {
    const word = answer?.toLowerCase();
    if (word === words.spot) return 'spot';
    return word === words.onDemand ? 'on-demand' : undefined;
  };
}
