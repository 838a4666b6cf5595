// Which keys NFD's objects may set, and what a bare key or an @ value stands for.
import { entryId } from '../../model/entries.js';
import { ENTRY_KINDS, type Kind } from '../../model/entry-kinds.js';
import { keySet, unionOf, type KeySet } from '../../model/key-set.js';
import { isInDomain, NFD_DOMAIN } from '../../model/keys.js';
import { ownerOf } from '../../model/restricted.js';
import type { SkipReason } from '../../model/skipped.js';
import type { Offer } from '../../model/source.js';
import type { Use } from './feature.js';
import type { Rule } from './rule.js';
import type { TemplateKeys } from './template-keys.js';

const PROFILE_DOMAIN = 'profile.node.kubernetes.io';
const MAX_ANNOTATION_BYTES = 1024;

/** A taint gets no domain. */
export function fullKey(kind: Kind, key: string): string {
  return key.includes('/') || kind === 'taint' ? key : `${NFD_DOMAIN}/${key}`;
}

/** With their full keys, and the winner last: a key that has its domain beats its bare twin. */
export function withDomains(written: readonly Offer[]): Offer[] {
  const isBare = ({ kind, key }: Offer) => fullKey(kind, key) !== key;
  return [
    ...written.filter(isBare).map((offer) => ({ ...offer, key: fullKey(offer.kind, offer.key) })),
    ...written.filter((offer) => !isBare(offer)),
  ];
}

/** Why NFD or Kubernetes would drop the entry. What no source may write is judged in the plan. */
export function objectionTo({ kind, key, value }: Offer): [SkipReason, string] | undefined {
  const invalid = ENTRY_KINDS[kind].problem(key, value);
  if (invalid) return ['invalid', invalid];
  if (kind === 'taint' && !key.includes('/'))
    return ['invalid', "a taint's key needs a domain, as in example.com/gpu"];
  if (kind === 'annotation' && Buffer.byteLength(value) > MAX_ANNOTATION_BYTES)
    return ['invalid', `the value is larger than ${MAX_ANNOTATION_BYTES} bytes`];
  const open = kind === 'label' ? [NFD_DOMAIN, PROFILE_DOMAIN] : [NFD_DOMAIN];
  const isClosed =
    isInDomain(key, 'kubernetes.io') && !open.some((domain) => isInDomain(key, domain));
  // A key that is reserved for Kubernetes is left to allowRestricted.
  return isClosed && ownerOf(key) === undefined
    ? ['restricted', `within kubernetes.io, NFD's objects may use only ${open.join(' and ')}`]
    : undefined;
}

/** Only the value of a label or a resource can name an attribute. */
export function isReference({ kind, value }: Offer): boolean {
  return value.startsWith('@') && (kind === 'label' || kind === 'resource');
}

/** What `@domain.feature.element` reads. The element may have dots. */
export function parseReference(value: string): (Use & { element: string }) | undefined {
  const [, feature, element] = /^@([^.]*\.[^.]*)\.(.*)$/s.exec(value) ?? [];
  return feature && element !== undefined ? { feature, element, elements: [element] } : undefined;
}

/** A start with no slash may be that of a bare key or of a domain. */
export function labelsPrintedBy({ whole, starts }: TemplateKeys): KeySet {
  return keySet(
    whole.map((key) => fullKey('label', key)),
    [...new Set(starts.flatMap((start) => (start ? [start, fullKey('label', start)] : '')))],
  );
}

export function idsOf(offers: readonly Offer[]): KeySet {
  return keySet(offers.map(({ kind, key }) => entryId(kind, fullKey(kind, key))));
}

/** All that a rule could give. */
export function keysOf({ outputs, labels: { template } }: Rule): KeySet {
  return template ? unionOf([idsOf(outputs), labelsPrintedBy(template.keys)]) : idsOf(outputs);
}
