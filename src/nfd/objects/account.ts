// What `explain` says of a key that an object could give.
import { splitId } from '../../model/entries.js';
import { covers } from '../../model/key-set.js';
import type { Account } from '../../model/source.js';
import { isFault, isGap } from './feature.js';
import { keysOf } from './keys.js';
import type { Outputs } from './outputs.js';
import type { Rule } from './rule.js';
import type { Pass } from './run-objects.js';
import type { RuleRun } from './run-rule.js';

const MAX_RULES_SHOWN = 10;

export function accountOfRules(
  id: string,
  rules: readonly Rule[],
  { runs }: Pass,
  outputs: Outputs,
  hasTaints: boolean,
): Account {
  const concerned = rules.filter((rule) => covers(keysOf(rule), id));
  const lines = concerned
    .slice(0, MAX_RULES_SHOWN)
    .map((rule) => `rule ${rule.name} ${outcomeOf(runs.get(rule))}`);
  if (splitId(id).kind === 'taint' && !hasTaints)
    return { whyNot: 'taints are not published without nfd.taints', evidence: lines };
  const hasMatch = concerned.some((rule) => runs.get(rule)?.verdict === true);
  if (hasMatch) return { whyNot: missOf(id, outputs) ?? 'no template printed it', evidence: lines };
  return { whyNot: lines[0], evidence: lines.length > 1 || !isAbsent(id, outputs) ? lines : [] };
}

function isAbsent(id: string, { unknown }: Outputs): boolean {
  return !covers(unknown, id);
}

export function missOf(id: string, { misses }: Outputs): string | undefined {
  return misses.has(id) ? `its value ${misses.get(id)} names no attribute of this node` : undefined;
}

function outcomeOf({ verdict, whyNot, templateGap }: Partial<RuleRun> = {}): string {
  if (isFault(verdict)) return `failed: ${verdict.message}`;
  if (isGap(verdict)) return `cannot tell: ${verdict.message}`;
  if (!verdict) return `did not match: ${whyNot}`;
  return templateGap ? `matched, but its templates cannot tell: ${templateGap.message}` : 'matched';
}
