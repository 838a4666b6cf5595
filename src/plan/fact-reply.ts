// What a rule or a query is told when it asks for a fact.
import { entryId } from '../model/entries.js';
import { unknownGap } from '../model/gap.js';
import type { NodeState } from '../model/node.js';
import { CMDLINE_FACT, spellingIn } from '../probes/cmdline.js';
import { PROBES } from '../probes/list.js';
import { entryIn, isPartial } from '../probes/partial-maps.js';
import { pathIn, type PathFacts } from '../probes/paths.js';
import { sysctlIn, type SysctlFacts } from '../probes/sysctl.js';
import type { Reply } from '../rules/rule.js';
import { asWritten, PATHS, SYSCTLS } from '../rules/vocabulary.js';

/** From the facts of a probe that succeeded. With a key, one entry of the fact. */
export function factReply(probe: string, facts: object, name: string, key?: string): Reply {
  const value = key === undefined ? Reflect.get(facts, name) : entryOf(probe, facts, name, key);
  const incomplete = PROBES.find((each) => each.name === probe)?.incomplete?.(facts);
  return value === null || isPartial(value) || incomplete?.includes(name)
    ? { gap: unknownGap(asWritten(probe, name, key)) }
    : { value };
}

/** For any fact of `node` but its labels. */
export function nodeFactReply(node: Pick<NodeState, 'name' | 'entries'>, name: string): Reply {
  const text =
    name === 'name' ? node.name : node.entries.get(entryId('resource', 'ephemeral-storage'));
  if (!text) return { gap: unknownGap(`node.${name}`) };
  return { value: name === 'name' ? text : Number(text) };
}

/** Undefined if there is no such entry, and null if it is unknown. */
function entryOf(probe: string, facts: object, name: string, key: string): unknown {
  if (probe === SYSCTLS.source) return sysctlIn(facts as SysctlFacts, key);
  if (probe === PATHS.source) return pathIn(facts as PathFacts, key);
  const map = Reflect.get(facts, name) as Record<string, unknown> | null | undefined;
  return map && entryIn(map, `${probe}.${name}` === CMDLINE_FACT ? spellingIn(map, key) : key);
}
