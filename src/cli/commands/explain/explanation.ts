import { entryId, taintIds } from '../../../model/entries.js';
import { KINDS } from '../../../model/entry-kinds.js';
import { IGNORE_ANNOTATION } from '../../../model/keys.js';

export interface Explanation {
  /** `this host`, or `Node NAME`. */
  on: string;
  /** Undefined where nothing knows the key. */
  decision: string | undefined;
  value?: string;
  source?: string;
  detail?: string;
  evidence?: string[];
  managers?: readonly string[];
}

/** The explanation, and the keys that a near miss might have meant. */
export type Explained = [Explanation, known: string[]];

export type Verdict = Omit<Explanation, 'on' | 'managers'>;

export const LEAVING = 'its fact has gone; it follows after removalGrace';
export const IGNORED: Verdict = {
  decision: 'ignored',
  detail: `the Node's annotation ${IGNORE_ANNOTATION} lists it, so the agent neither sets nor removes it`,
};
export const SOMEONE_ELSES: Verdict = {
  decision: "someone else's",
  detail: 'hostcaps did not publish it, and leaves it alone',
};

/** People type a key without its kind. It is taken for a label unless another kind is known. */
export function idOfKey(key: string, isKnown: (id: string) => boolean): string {
  return [...KINDS.map((kind) => entryId(kind, key)), ...taintIds(key)].find(isKnown) ?? key;
}
