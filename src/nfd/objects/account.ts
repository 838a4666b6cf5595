// What `explain` says of a key that an object could give.
import { splitId } from '../../model/entries.js';
import { covers } from '../../model/key-set.js';
import type { Account } from '../../model/source.js';
import { isFault, isGap } from './feature.js';
import { keysOf } from './keys.js';
import type { Outputs } from './outputs.js';
import type { Rule } from './rule.js';
import type { Passes } from './run-objects.js';
import type { RuleRun } from './run-rule.js';

const MAX_RULES_SHOWN = 10;

export function accountOfRules(
  id: string,
  rules: readonly Rule[],
  { plain, wary }: Passes,
  outputs: Outputs,
  hasTaints: boolean,
): Account {
  const concerned = rules.filter((rule) => covers(keysOf(rule), id));
  const lines = concerned.slice(0, MAX_RULES_SHOWN).flatMap((rule) => {
    const [outcome, warily] = [plain, wary].map(({ runs }) => outcomeOf(runs.get(rule)));
    const doubt = wary.runs.get(rule)?.verdict;
    return [
      `rule ${rule.name} ${outcome}`,
      ...(isGap(doubt) && warily !== outcome ? [`that is in doubt: ${doubt.message}`] : []),
    ];
  });
  if (splitId(id).kind === 'taint' && !hasTaints)
    return { whyNot: 'taints are not published without nfd.taints', evidence: lines };
  const hasMatch = concerned.some((rule) => plain.runs.get(rule)?.verdict === true);
  if (hasMatch) return { whyNot: missOf(id, outputs) ?? 'no template printed it', evidence: lines };
  const isAllSaid = lines.length === 1 && !covers(outputs.unknown, id);
  return { whyNot: lines[0], evidence: isAllSaid ? [] : lines };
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
