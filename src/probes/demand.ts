/** Ends the path of something that is used whole. It wants all below it, and names nothing. */
export const EVERY_PART = '*';

/** What rules ask of one probe. Paths start below the probe, as in `devices.driver`. */
export class Demand {
  readonly paths: ReadonlySet<string>;
  /** Every fact that is not private is asked for, as by `--print -o json`. */
  readonly isForAll: boolean;
  /** Facts that `isForAll` does not cover. */
  readonly except: readonly string[];

  constructor(paths: Iterable<string> = [], isForAll = false, except: readonly string[] = []) {
    this.paths = new Set(paths);
    this.isForAll = isForAll;
    this.except = isForAll ? except : [];
  }

  /** `reads` has paths that start with the name of any probe. */
  static of(
    probe: string,
    reads: Iterable<string>,
    isForAll = false,
    except?: readonly string[],
  ): Demand {
    return new Demand(pathsUnder(probe, reads), isForAll, except);
  }

  /** A fact or a field that is not wanted is left null, so that it costs nothing. */
  wants(path: string): boolean {
    return (this.isForAll && !this.except.includes(path)) || this.reads(path);
  }

  /** For a fact that costs too much to read only because all are asked for. */
  reads(path: string): boolean {
    return this.names(path) || this.#isWithinWhole(path);
  }

  /** Only then is a private fact read. */
  names(path: string): boolean {
    return this.paths.has(path) || pathsUnder(path, this.paths).length > 0;
  }

  namedUnder(path: string): string[] {
    return pathsUnder(path, this.paths).filter((rest) => rest !== EVERY_PART);
  }

  #isWithinWhole(path: string): boolean {
    const names = path.split('.');
    return names.some((_, depth) =>
      this.paths.has([...names.slice(0, depth), EVERY_PART].join('.')),
    );
  }
}

function pathsUnder(parent: string, paths: Iterable<string>): string[] {
  const start = `${parent}.`;
  return [...paths]
    .filter((path) => path.startsWith(start))
    .map((path) => path.slice(start.length));
}
