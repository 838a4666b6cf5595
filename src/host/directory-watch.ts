import fs from 'node:fs';
import path from 'node:path';

/** Tells when anything in a directory changes, or the directory itself appears or is replaced. */
export class DirectoryWatch {
  readonly #onChange: () => void;
  #watchers: fs.FSWatcher[] = [];
  #watching: string | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /**
   * Call it before each read, so that no change falls between the two. Returns false if the system
   * allows no more watches.
   */
  follow(directory: string): boolean {
    let nearest = directory;
    let child: string | undefined;
    while (!fs.existsSync(nearest))
      [nearest, child] = [path.dirname(nearest), path.basename(nearest)];
    try {
      const identity = `${directory} ${nearest} ${fs.statSync(nearest).ino}`;
      if (identity === this.#watching) return true;
      this.close();
      this.#watch(nearest, child);
      if (!child) this.#watch(path.dirname(directory), path.basename(directory));
      this.#watching = identity;
      // It may have appeared while we looked.
      if (child && fs.existsSync(path.join(nearest, child))) this.#onChange();
      return true;
    } catch {
      return false;
    }
  }

  close(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
    this.#watching = undefined;
  }

  #watch(directory: string, only: string | undefined): void {
    const watcher = fs.watch(directory, { persistent: false }, (_, name) => {
      const isItself = name === path.basename(directory);
      if (only !== undefined && name !== only && !isItself) return;
      // A new directory can have the old one's inode, so the next `follow` must start afresh.
      if (only !== undefined || isItself) this.#watching = undefined;
      this.#onChange();
    });
    this.#watchers.push(watcher.on('error', () => this.close()));
  }
}
