import { compareText } from '../../../model/collections.js';
import { splitId } from '../../../model/entries.js';
import { nearest } from '../../../model/nearest.js';
import type { Survey } from './survey.js';
import type { Group, Tally } from './tally.js';

const MAX_SLIP = 2;

/** All that `why` says of one workload. It is what `-o json` prints. */
export interface Answer {
  kind: string;
  namespace: string;
  name: string;
  couldRun: string[];
  /** Why it can run nowhere, whatever the Nodes have. */
  obstacle: string | undefined;
  groups: Group[];
  notes: string[];
  /** What could not be read, and so was taken to be no hindrance. */
  unknown: string[];
  /** Its own constraints that were not looked at. */
  notJudged: string[];
}

export function answerOf(tally: Tally, { fleetIds, mayListPods }: Survey, inFull: boolean): Answer {
  const { subject, needs } = tally;
  const { kind, namespace, name, spec, placedOn } = subject;
  const groups = tally.groups({ inFull });
  const notes = [
    placedOn && `It is on ${placedOn} now.`,
    needs.skipsScheduler &&
      `Its nodeName ties it to ${spec.nodeName}, past the scheduler and any NoSchedule taint.`,
    ...tally.unheardOf().map((id) => suggestionFor(id, fleetIds)),
  ];
  const unknowns = [
    !mayListPods &&
      needs.resources.size > 0 &&
      'You may not list pods in all namespaces, so what other pods use is not counted.',
    spec.runtimeClassName &&
      !needs.obstacle &&
      needs.handler === undefined &&
      `You may not read the RuntimeClass ${spec.runtimeClassName}, so it is not judged.`,
  ];
  return {
    kind,
    namespace,
    name,
    couldRun: groups
      .flatMap(({ nodes, lacks }) => (lacks.length === 0 ? nodes : []))
      .toSorted(compareText),
    obstacle: needs.obstacle,
    groups,
    notes: notes.filter((note) => typeof note === 'string'),
    unknown: unknowns.filter((note) => typeof note === 'string').filter(Boolean),
    notJudged: subject.unjudged,
  };
}

function suggestionFor(id: string, fleetIds: ReadonlySet<string>): string | undefined {
  const { kind, key } = splitId(id);
  const alike = [...fleetIds].map(splitId).flatMap((each) => (each.kind === kind ? each.key : []));
  const meant = alike.find((each) => each.endsWith(`/${key}`)) ?? nearest(key, alike, MAX_SLIP);
  return meant && `None of these Nodes has ${key}. Did you mean ${meant}?`;
}
