// NFD's objects as each Node's agent has them now, and once those of the files are applied.
import { ApiError, BadReplyError } from '../../../kube/api-error.js';
import type { Fleet } from '../../../kube/fleet.js';
import { ObjectSet } from '../../../nfd/cluster/object-set.js';
import {
  failedListing,
  NFD_GROUP,
  NFD_RESOURCES,
  NO_OBJECTS,
  type NfdResource,
} from '../../../nfd/cluster/resources.js';
import { NODE_NAME_LABEL, type NfdObject } from '../../../nfd/objects/readings.js';
import type { HostFacts, Reading } from '../../../probes/reading.js';
import type { Proposal } from './proposal.js';

export type Moment = 'now' | 'next';

export interface FleetObjects {
  readings(nodeName: string, moment: Moment): HostFacts;
  /** What to install, for each kind whose CRD is missing. */
  missingCrds: string[];
}

type Listing = (nodeName: string, moment: Moment) => Reading;

export async function listObjects(fleet: Fleet, proposal: Proposal): Promise<FleetObjects> {
  const listings = await Promise.all(
    NFD_RESOURCES.map(
      async (each) => [each.reading, await listKind(fleet, each, proposal)] as const,
    ),
  );
  return {
    readings: (nodeName, moment) =>
      new Map(listings.map(([name, listing]) => [name, listing(nodeName, moment)])),
    missingCrds: listings.flatMap(([, listing]) => {
      const { state, error = '' } = listing('', 'next');
      return state === 'unavailable' ? error : [];
    }),
  };
}

async function listKind(fleet: Fleet, resource: NfdResource, proposal: Proposal): Promise<Listing> {
  const { kinds, plural, isForOneNode } = resource;
  const proposed = proposal.nfdObjects.flatMap(([kind, item]) =>
    `${kind}s` === kinds ? item : [],
  );
  const replaced = new Set(proposed.map(idOf));
  const now = new SetsByNode(resource);
  const next = proposed.length > 0 ? new SetsByNode(resource) : now;
  try {
    const path = `/apis/${NFD_GROUP}/v1alpha1/${plural}`;
    for await (const item of fleet.eachRaw<NfdObject>(kinds, { path })) {
      now.add(item);
      if (next !== now && !replaced.has(idOf(item))) next.add(item);
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // Objects cannot be applied without their CRDs, so these will be there.
    const willExist = proposal.installsNfdCrds || proposal.nfdObjects.length > 0;
    const failure = failedListing(resource, error);
    if (error.status !== 404)
      return () => ({ state: 'failed', error: `cannot list ${kinds}: ${error.message}` });
    if (!willExist) return () => failure;
  }
  for (const item of proposed) next.add(item);
  return (nodeName, moment) => ({ now, next })[moment].readingFor(isForOneNode ? nodeName : '');
}

/** An agent's limits hold for each Node alone. */
class SetsByNode {
  readonly #resource: NfdResource;
  readonly #sets = new Map<string, ObjectSet>();
  readonly #readings = new Map<string, Reading>();

  constructor(resource: NfdResource) {
    this.#resource = resource;
  }

  add(item: NfdObject): void {
    const nodeName = this.#resource.isForOneNode ? item.metadata.labels?.[NODE_NAME_LABEL] : '';
    if (nodeName === undefined) return;
    const set = this.#sets.get(nodeName) ?? new ObjectSet();
    this.#sets.set(nodeName, set);
    try {
      set.add(item);
    } catch (error) {
      if (!(error instanceof BadReplyError)) throw error;
      this.#readings.set(nodeName, failedListing(this.#resource, error));
    }
  }

  readingFor(nodeName: string): Reading {
    const reading = this.#readings.get(nodeName) ?? this.#sets.get(nodeName)?.takeReading();
    if (reading) this.#readings.set(nodeName, reading);
    return reading ?? NO_OBJECTS;
  }
}

function idOf({ metadata: { namespace = '', name } }: NfdObject): string {
  return `${namespace}/${name}`;
}
