// What one object gives, once its rules have run.
import { entryId } from '../../model/entries.js';
import { ENTRY_KINDS } from '../../model/entry-kinds.js';
import type { KeySet } from '../../model/key-set.js';
import type { SkipReason } from '../../model/skipped.js';
import { offersOf, type Offer } from '../../model/source.js';
import { clipped } from '../../model/text.js';
import { PREFIXES } from './allowance.js';
import { firstGap, isFault, isGap, type Gap } from './feature.js';
import { isReference, labelsPrintedBy, objectionTo, parseReference, withDomains } from './keys.js';
import type { Rule } from './rule.js';
import type { Pass } from './run-objects.js';
import { keysMeantBy } from './run-rule.js';

/** A later output replaces an earlier one with the same key. */
export class Outputs {
  readonly offers = new Map<string, Offer>();
  readonly dropped = new Map<string, [Offer, SkipReason, string]>();
  /** What each @ value that names nothing was, by the entry's id. */
  readonly misses = new Map<string, string>();
  /** Why some entries are unknown. */
  gap: Gap | undefined;
  readonly #named = new Map<string, string | undefined>();
  readonly #prefixes = new Set<string>();
  readonly #pass: Pass;
  readonly #hasTaints: boolean;

  constructor(pass: Pass, hasTaints: boolean) {
    this.#pass = pass;
    this.#hasTaints = hasTaints;
  }

  get unknown(): KeySet {
    const prefixes = this.#prefixes.size > PREFIXES.each ? [''] : [...this.#prefixes];
    return { named: this.#named, prefixes };
  }

  addRule(rule: Rule): void {
    const { isWary, runs } = this.#pass;
    const { verdict = false, printed, templateGap } = runs.get(rule) ?? {};
    if (verdict === false || (isFault(verdict) && !isWary)) return;
    const gap = isGap(verdict) ? verdict : templateGap;
    const { template } = rule.labels;
    if (gap && template) {
      const { named, prefixes } = labelsPrintedBy(keysMeantBy(template, runs.get(rule)));
      for (const id of named.keys()) this.#doubt(id, undefined, gap);
      for (const prefix of prefixes) this.#prefixes.add(prefix);
      this.gap = firstGap(this.gap, gap);
    }
    const lines = offersOf('label', gap && isWary ? [] : (printed?.labels ?? []));
    this.add([...lines, ...rule.outputs], isGap(verdict) ? verdict : undefined);
  }

  /** With a gap, these are what the object may give. */
  add(written: readonly Offer[], gap?: Gap): void {
    for (const offer of withDomains(written)) {
      if (offer.kind === 'taint' && !this.#hasTaints) continue;
      const id = entryId(offer.kind, offer.key);
      const value = isReference(offer) ? this.#lookUp(offer.value) : offer.value;
      if (value === undefined) this.misses.set(id, clipped(offer.value));
      else if (typeof value !== 'string') this.#doubt(id, undefined, firstGap(gap, value));
      else this.#give(id, { ...offer, value }, gap);
    }
  }

  #give(id: string, offer: Offer, gap: Gap | undefined): void {
    const objection = objectionTo(offer);
    if (objection) {
      if (!gap) this.dropped.set(id, [offer, ...objection]);
      // A bad value replaces nothing, and is no evidence that the entry should go.
      if (this.#pass.isWary && !this.offers.has(id)) this.#named.set(id, undefined);
      return;
    }
    const value = ENTRY_KINDS[offer.kind].normalise?.(offer.value) ?? offer.value;
    if (gap) return this.#doubt(id, value, gap);
    this.offers.set(id, { ...offer, value });
    this.#named.delete(id);
  }

  /** The entry may get this value, or any value if none is given. */
  #doubt(id: string, value: string | undefined, gap: Gap): void {
    const earlier = this.offers.get(id)?.value;
    if (value !== undefined && earlier === value) return;
    const isOnlyValue =
      earlier === undefined && (!this.#named.has(id) || this.#named.get(id) === value);
    this.#named.set(id, isOnlyValue ? value : undefined);
    this.offers.delete(id);
    this.gap = firstGap(this.gap, gap);
  }

  #lookUp(reference: string): string | Gap | undefined {
    const use = parseReference(reference);
    const feature = use && this.#pass.features(use);
    const element = use && feature?.attributes?.get(use.element);
    return feature?.unknown ?? (typeof element === 'object' ? element.gap : element);
  }
}
