// Judges each Node for one pod, and groups those that come out alike.
import { compareText, groupBy } from '../../../model/collections.js';
import { entryId } from '../../../model/entries.js';
import { lacksOf, type Lack } from '../../../schedule/lacks.js';
import { idsIn, type Needs } from '../../../schedule/needs.js';
import type { Amounts } from '../../../schedule/resources.js';
import type { Holding } from './from-cluster.js';
import type { InspectedNode } from './inspected-node.js';
import { reasonsFor, type Reason } from './reasons.js';
import type { Subject } from './subject.js';

/** More different reasons for one lack than this are told in general words. */
const MAX_VARIANTS = 4;

export interface Group {
  nodes: string[];
  /** Empty where the Nodes could run it. */
  lacks: Pick<Reason, 'kind' | 'key' | 'needs' | 'why'>[];
  /** What to know about Nodes that could run it. */
  caveat?: string;
}

interface RawGroup extends Group {
  lacks: Reason[];
}

const likeness = ({ lacks, caveat }: Group) => JSON.stringify([lacks, caveat]);

export class Tally {
  readonly subject: Subject;
  readonly needs: Needs;
  /** The labels and resources that it names. */
  readonly ids: string[];
  readonly #groups = new Map<string, RawGroup>();
  /** Those of the ids that some Node has, each with our source that gives it, if one does. */
  readonly #seen = new Map<string, string | undefined>();

  constructor(subject: Subject, needs: Needs) {
    this.subject = subject;
    this.needs = needs;
    this.ids = [...new Set(idsIn(needs))];
  }

  /** A Node may be judged again, with its report, before it is added. */
  judge(node: InspectedNode, holdings: readonly Holding[]): RawGroup {
    for (const id of this.ids)
      if (!this.#seen.get(id) && node.view.entries.has(id))
        this.#seen.set(id, node.owned.published.get(id));

    const others = holdings.filter(({ subjects }) => !subjects.includes(this.subject));
    const lacks = lacksOf(this.needs, { ...node.candidate, used: totalOf(others) });
    return {
      nodes: [],
      lacks: this.#decisive(lacks).flatMap((lack) => reasonsFor(lack, this.needs, node)),
      caveat: lacks.length === 0 ? this.#caveatOn(node, holdings) : undefined,
    };
  }

  add(name: string, group: RawGroup): void {
    const key = likeness(group);
    if (!this.#groups.has(key)) this.#groups.set(key, group);
    this.#groups.get(key)?.nodes.push(name);
  }

  /** The Nodes that could run it come first, then those that lack the least. */
  groups({ inFull }: { inFull: boolean }): Group[] {
    const all = [...this.#groups.values()];
    const variants = groupBy(
      all.flatMap((group) => group.lacks.filter(({ inGeneral }) => inGeneral)),
      ({ needs }) => needs,
    );
    const tooVaried = new Set(
      [...variants].flatMap(([needs, reasons]) =>
        !inFull && new Set(reasons.map(({ why }) => why)).size > MAX_VARIANTS ? needs : [],
      ),
    );
    const worded = all.map((group) => ({
      ...group,
      lacks: group.lacks.map((reason) => ({
        kind: reason.kind,
        key: reason.key,
        needs: reason.needs,
        why: (tooVaried.has(reason.needs) && reason.inGeneral) || this.#inLightOfFleet(reason),
      })),
    }));
    return [...groupBy(worded, likeness).values()]
      .map((alike) => ({
        ...alike[0],
        nodes: alike.flatMap(({ nodes }) => nodes).toSorted(compareText),
      }))
      .toSorted(
        (a, b) =>
          a.lacks.length - b.lacks.length ||
          Number(Boolean(a.caveat)) - Number(Boolean(b.caveat)) ||
          b.nodes.length - a.nodes.length,
      );
  }

  /** The keys that it needs and that no Node has. */
  unheardOf(): string[] {
    const lacked = [...this.#groups.values()].flatMap(({ lacks }) =>
      lacks.flatMap(({ kind, key }) =>
        key && kind === 'resource' ? entryId(kind, key) : (key ?? []),
      ),
    );
    return this.ids.filter((id) => !this.#seen.has(id) && lacked.includes(id));
  }

  /** Nothing else matters if the pod cannot start, or is tied to another Node. */
  #decisive(lacks: Lack[]): Lack[] {
    const byName = lacks.find(
      (lack) => lack.kind === 'requirement' && lack.requirement.key === undefined,
    );
    const only = lacks.find(({ kind }) => kind === 'obstacle') ?? byName;
    return only ? [only] : lacks;
  }

  #caveatOn({ candidate }: InspectedNode, holdings: readonly Holding[]): string | undefined {
    const { handler } = this.needs;
    if (handler !== undefined && candidate.hasHandler?.(handler) === undefined)
      return `unknown whether it has the handler ${handler}`;
    const wantsMore = !['Pod', 'DaemonSet'].includes(this.subject.kind);
    if (wantsMore && lacksOf(this.needs, { ...candidate, used: totalOf(holdings) }).length > 0)
      return 'its pods there leave no room for one more';
    return undefined;
  }

  /** The agent's word on a key counts only if the key is ours elsewhere, or is nobody's. */
  #inLightOfFleet({ why, missing }: Reason): string {
    if (!missing) return why;
    const source = this.#seen.get(missing.id);
    if (source) return missing.whyIfOurs ?? `${source} does not give it here`;
    const mayBeOurs = !this.#seen.has(missing.id) && !missing.isSilent;
    return (mayBeOurs && missing.whyIfOurs) || why;
  }
}

function totalOf(holdings: readonly Holding[]): Amounts {
  const total = new Map<string, bigint>();
  for (const { amounts } of holdings)
    for (const [name, amount] of amounts) total.set(name, (total.get(name) ?? 0n) + amount);
  return total;
}
