import { refusalIn, type ApiError } from '../kube/api-error.js';

/** One thing that a write would change: a label, or the status annotation. */
export interface Edit {
  id: string;
  label?: string;
}

/**
 * The server refuses a write whole. This finds the edits to blame, and its reason for each.
 * `dryRun` tries only the edits that it is given. The result is empty if no edit is to blame.
 */
export async function blame(
  refusal: ApiError,
  edits: readonly Edit[],
  dryRun: (edits: readonly Edit[]) => Promise<unknown>,
): Promise<[id: string, reason: string][]> {
  // NodeRestriction names them all, which saves the search.
  const named = /not allowed to modify labels: (.+)/.exec(refusal.message)?.[1]?.split(', ') ?? [];
  const listed = edits.filter(({ label }) => label !== undefined && named.includes(label));
  if (listed.length > 0) return listed.map(({ id }) => [id, refusal.message]);

  // A write that changes nothing is refused too: the identity lacks the right.
  if (await refusalIn(dryRun([]))) return [];

  // Edits that passed go along with each trial, which also finds one refused only in company.
  const accepted: Edit[] = [];
  const blamed: [string, string][] = [];
  const search = async (suspects: readonly Edit[]): Promise<void> => {
    const error = await refusalIn(dryRun([...accepted, ...suspects]));
    if (!error) accepted.push(...suspects);
    else if (suspects.length <= 1)
      blamed.push(...suspects.map(({ id }): [string, string] => [id, error.message]));
    else {
      const half = Math.ceil(suspects.length / 2);
      await search(suspects.slice(0, half));
      await search(suspects.slice(half));
    }
  };
  await search(edits);
  return blamed;
}
