/** What rules ask of one probe. Paths start below the probe, as in `devices.driver`. */
export class Demand {
  readonly paths: ReadonlySet<string>;
  /** Every fact that is not private is asked for, as by `--print -o json`. */
  readonly isForAll: boolean;

  constructor(paths: Iterable<string> = [], isForAll = false) {
    this.paths = new Set(paths);
    this.isForAll = isForAll;
  }

  /** `reads` has paths that start with the name of any probe. */
  static of(probe: string, reads: Iterable<string>, isForAll = false): Demand {
    return new Demand(pathsUnder(probe, reads), isForAll);
  }

  /** A fact or a field that is not wanted is left null, so that it costs nothing. */
  wants(path: string): boolean {
    return this.isForAll || this.names(path);
  }

  /** Only then is a private fact read. */
  names(path: string): boolean {
    return this.paths.has(path) || this.namedUnder(path).length > 0;
  }

  namedUnder(path: string): string[] {
    return pathsUnder(path, this.paths);
  }
}

function pathsUnder(parent: string, paths: Iterable<string>): string[] {
  const start = `${parent}.`;
  return [...paths]
    .filter((path) => path.startsWith(start))
    .map((path) => path.slice(start.length));
}
