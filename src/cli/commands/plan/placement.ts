// Where a pod could run, now and after the plan.
import type { V1Node, V1Taint } from '@kubernetes/client-node';
import { isInSpec, splitId, type Change } from '../../../model/entries.js';
import { formatTaint, taintKey, toTaint } from '../../../model/taints.js';
import { afterChanges, candidateOf, type Candidate } from '../../../schedule/candidate.js';
import { canRun, lacksOf } from '../../../schedule/lacks.js';
import { idsIn, type Needs } from '../../../schedule/needs.js';
import { tolerates } from '../../../schedule/tolerations.js';
import { describeLack } from '../../../schedule/wording.js';
import type { Outcome } from './outcome.js';

type Edit = Pick<Change, 'id' | 'to'>;

export interface Shift {
  loses: string[];
  /** It depends on something unknown. */
  mayLose: string[];
  gains: string[];
  /** What the Nodes that it loses would lack. */
  lacks: string[];
  /** How many Nodes could run it. */
  before: number;
  after: number;
}

/** One Node now, after the plan, and after the worst that the unknown could add to it. */
export class Site {
  readonly before: Candidate;
  readonly changes: readonly Edit[];
  readonly risks: readonly Edit[];
  #after: Candidate | undefined;
  #worst: Candidate | undefined;

  constructor(raw: V1Node, { changes, doubts }: Outcome) {
    const node = candidateOf(raw);
    // A Node that is cordoned or not ready today will be back, and then the plan counts.
    const isPassing = ({ key }: V1Taint) => key.startsWith('node.kubernetes.io/');
    this.before = {
      ...node,
      isCordoned: false,
      taints: node.taints.filter((taint) => !isPassing(taint)),
      // A kubelet makes a new resource allocatable only at its next update.
      allocatable: new Map([...Object.entries(raw.status?.capacity ?? {}), ...node.allocatable]),
    };
    this.changes = changes.filter(bearsOnPods);
    this.risks = doubts.flatMap(({ risks }) => risks).filter(bearsOnPods);
  }

  get after(): Candidate {
    return (this.#after ??=
      this.changes.length > 0 ? afterChanges(this.before, this.changes) : this.before);
  }

  get worst(): Candidate {
    return (this.#worst ??=
      this.risks.length > 0 ? afterChanges(this.after, this.risks) : this.after);
  }
}

export class Sites {
  readonly byName = new Map<string, Site>();
  /** The ids that change or may change on any Node. */
  readonly #touched = new Set<string>();
  /** The taints that come or go. */
  readonly #taints = new Map<string, V1Taint>();

  add(site: Site): void {
    this.byName.set(site.before.name, site);
    for (const { id, to } of [...site.changes, ...site.risks]) {
      this.#touched.add(id);
      if (!isInSpec(id)) continue;
      const { key } = splitId(id);
      const old = site.before.taints.filter((taint) => taintKey(taint.key, taint.effect) === key);
      for (const taint of to === undefined ? old : [...old, toTaint(key, to)])
        this.#taints.set(formatTaint(taint), taint);
    }
  }

  get isTouched(): boolean {
    return this.#touched.size > 0;
  }

  /** Undefined if the plan makes no difference to it. A pod that is bound has only its own Node. */
  shiftOf(needs: Needs, boundTo?: string): Shift | undefined {
    if (!this.#bearOn(needs)) return undefined;
    const sites = boundTo === undefined ? this.byName.values() : [this.byName.get(boundTo)];
    const shift: Shift = { loses: [], mayLose: [], gains: [], lacks: [], before: 0, after: 0 };
    const lacks = new Set<string>();
    for (const site of sites) {
      if (!site) continue;
      const { name } = site.before;
      const could = canRun(needs, site.before);
      const lacking = site.changes.length > 0 ? lacksOf(needs, site.after) : undefined;
      const can = lacking ? lacking.length === 0 : could;
      shift.before += Number(could);
      shift.after += Number(can);
      if (can && !could) shift.gains.push(name);
      else if (could && !can) {
        shift.loses.push(name);
        for (const lack of lacking ?? []) lacks.add(describeLack(lack));
      } else if (can && site.risks.length > 0 && !canRun(needs, site.worst))
        shift.mayLose.push(name);
    }
    const { loses, mayLose, gains } = shift;
    return loses.length + mayLose.length + gains.length > 0
      ? { ...shift, lacks: [...lacks].toSorted() }
      : undefined;
  }

  #bearOn(needs: Needs): boolean {
    const isTolerated = (taint: V1Taint) =>
      needs.tolerations.some((each) => tolerates(each, taint));
    return (
      idsIn(needs).some((id) => this.#touched.has(id)) ||
      ![...this.#taints.values()].every(isTolerated)
    );
  }
}

function bearsOnPods({ id }: Edit): boolean {
  const { kind, key } = splitId(id);
  return (
    kind === 'label' ||
    kind === 'resource' ||
    (kind === 'taint' && !key.endsWith(':PreferNoSchedule'))
  );
}
