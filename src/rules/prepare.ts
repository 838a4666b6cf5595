import type { FactDocs } from '../probes/probe.js';
import { analyse } from './analyse.js';
import { expandMacros } from './macros.js';
import { parseText } from './parse.js';
import { rewrite } from './rewrite.js';

/** From text to a tree that can be evaluated. Throws with the position of the first mistake. */
export function prepare(expression: string, sources: ReadonlyMap<string, FactDocs>) {
  const parsed = parseText(expression);
  expandMacros(parsed);
  const analysis = analyse(parsed, sources);
  rewrite(parsed.tree, analysis.reads);
  return { ...parsed, ...analysis };
}
