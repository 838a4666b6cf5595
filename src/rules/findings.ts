// What an expression reads, as analyse.ts collects it.
import { EVERY_PART } from '../probes/demand.js';
import type { FactDocs } from '../probes/probe.js';
import type { Place, Shape } from './shape.js';
import type { Expr } from './syntax-tree.js';

/** With no name, a whole source is read. With a key, only that entry of the fact is. */
export interface Read {
  source: string;
  name?: string;
  key?: Expr;
}

export interface Analysis {
  /** Each node that reads from a source. */
  reads: Map<Expr, Read>;
  /** As in `Rule.reads`. */
  paths: Set<string>;
  /** Every string in the expression. */
  literals: Set<string>;
}

export class Findings implements Analysis {
  readonly reads = new Map<Expr, Read>();
  readonly paths = new Set<string>();
  readonly literals = new Set<string>();
  readonly #usedWhole: Place[] = [];
  readonly #looseNames = new Set<string>();

  /** For a value that is used in a way that we do not follow, so that any part of it may be read. */
  useWhole({ place }: Shape): void {
    if (place) this.#usedWhole.push(place);
  }

  /** For keys and fields that are taken from a value of unknown origin. */
  takeFromUnknown(names: readonly string[] = []): void {
    for (const name of names) this.#looseNames.add(name);
  }

  finish(): Analysis {
    for (const { path, fields } of this.#usedWhole) {
      this.paths.add(`${path}.${EVERY_PART}`);
      this.#addLooseNames(path, fields);
    }
    return { reads: this.reads, paths: this.paths, literals: this.literals };
  }

  /** A private field is named even where we have lost track of what it is taken from. */
  #addLooseNames(path: string, fields: FactDocs = {}): void {
    for (const [name, [, , inner]] of Object.entries(fields)) {
      if (this.#looseNames.has(name)) this.paths.add(`${path}.${name}`);
      this.#addLooseNames(`${path}.${name}`, inner);
    }
  }
}
