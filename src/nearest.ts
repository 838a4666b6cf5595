import { distance } from 'fastest-levenshtein';

const MAX_COMPARED_LENGTH = 100;

/** The candidate that takes the fewest edits to reach. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const edits = (candidate: string) => distance(typed, candidate.toLowerCase());
  return candidates.toSorted((a, b) => edits(a) - edits(b))[0];
}
