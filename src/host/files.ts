import path from 'node:path';
import type { Evidence } from './evidence.js';
import type { RemoteCalls } from './remote-calls.js';
import { SYSTEM_CALLS, type CallName, type FileInfo } from './system-calls.js';
import type { Trail } from './trail.js';

// /proc/cpuinfo takes about 3.5 KiB for each CPU.
const MAX_FILE_BYTES = 32 * 1024 * 1024;
const MAX_VALUE_BYTES = 64 * 1024;
const MAX_LINKS = 40;
const decoder = new TextDecoder();

export class HostFileError extends Error {
  readonly code: string | undefined;

  constructor(file: string, cause: unknown) {
    const { code, message } = cause as NodeJS.ErrnoException;
    // Node's text is "EACCES: permission denied, open '/host/...'".
    super(`cannot read ${file}: ${/^E\w+: ([^,]+)/.exec(message)?.[1] ?? message}`);
    this.code = code;
  }
}

/**
 * The host's files, by their paths on the host. A missing path gives undefined. Any other trouble,
 * such as reading through a link to nothing, throws, because it is no evidence of absence.
 * Resolved paths are remembered, so make a new
 * value for each round of probing.
 */
export class HostFiles {
  readonly root: string;
  /** Notes each path that is looked at. Only a file that holds one value is quoted. */
  readonly evidence: Evidence | undefined;
  readonly #prefix: string;
  /** Set if some mount is remote. */
  readonly #remote: RemoteCalls | undefined;
  readonly #trail: Trail | undefined;
  readonly #resolved = new Map<string, string>();
  /** Entries that were not there when a path was resolved. Nothing below them is asked for. */
  readonly #missing = new Set<string>();

  constructor(root: string, evidence?: Evidence, remote?: RemoteCalls, trail?: Trail) {
    this.#remote = remote;
    this.#trail = trail;
    this.root = path.resolve(root);
    this.#prefix = this.root === '/' ? '' : this.root;
    this.evidence = evidence;
  }

  /** Files what `read` looks at as the evidence for a subject. */
  about<T>(subject: string, read: () => T): T {
    return this.evidence ? this.evidence.about(subject, read) : read();
  }

  readBytes(file: string, limit = MAX_FILE_BYTES): Buffer | undefined {
    const bytes = this.#attempt(file, () => this.#callIfThere('read', this.locate(file), limit));
    if (!bytes) this.refuseBrokenLink(file);
    return bytes;
  }

  /** For a file whose every byte costs, as one that the kernel reads from a device. */
  readStart(file: string, length: number): Buffer | undefined {
    return this.#attempt(file, () => this.#callIfThere('readStart', this.locate(file), length));
  }

  read(file: string, limit?: number): string | undefined {
    const bytes = this.readBytes(file, limit);
    return bytes && decoder.decode(bytes);
  }

  /** A file that holds one value, as in /proc/sys and /sys. */
  readValue(file: string): string | undefined {
    // Some kernels end a CPU list with a NUL.
    const value = this.read(file, MAX_VALUE_BYTES)?.replace(/\0$/, '').trim();
    if (value?.includes('\0')) throw new HostFileError(file, new Error('not text'));
    if (value !== undefined && !value.includes('\n'))
      this.evidence?.note(file, `${file}: ${value}`);
    return value;
  }

  list(directory: string): string[] | undefined {
    const names = this.#attempt(directory, () =>
      this.#callIfThere('readdir', this.locate(directory))?.toSorted(),
    );
    if (names) this.evidence?.note(directory, `${directory} lists ${names.join(' ') || 'nothing'}`);
    else this.refuseBrokenLink(directory);
    return names;
  }

  /** For a path that was not found: throws if that is because a link on the way leads nowhere. */
  refuseBrokenLink(missing: string): void {
    for (let entry = missing; entry !== path.dirname(entry); entry = path.dirname(entry)) {
      const stats = this.#quietly(entry, () =>
        this.#callIfThere('lstat', this.#locateEntry(entry)),
      );
      if (!stats) continue;
      if (stats.isLink && !this.#quietly(entry, () => this.#follow(entry)))
        throw new Error(`${entry} is a link to nothing`);
      return;
    }
  }

  stat(file: string): FileInfo | undefined {
    return this.#attempt(file, () => this.#follow(file));
  }

  exists(file: string): boolean {
    return this.stat(file) !== undefined;
  }

  /** Whether there is such an entry, even a link to nothing. It throws where that cannot be told. */
  has(entry: string): boolean {
    if (this.inode(entry) !== undefined) return true;
    // Under the real root, the kernel's own links all lead somewhere.
    if (this.root !== '/') this.#quietly(entry, () => this.locate(entry));
    return false;
  }

  readLink(link: string): string | undefined {
    return this.#attempt(link, () => this.#call('readlink', this.#locateEntry(link)));
  }

  /** The inode of an entry itself, even a link. In /sys it changes when a device is replaced. */
  inode(entry: string): number | undefined {
    return this.#attempt(entry, () => this.#call('lstat', this.#locateEntry(entry))?.inode);
  }

  /** When an entry itself, even a link, was last written, in milliseconds since 1970. */
  modifiedAt(entry: string): number | undefined {
    return this.#attempt(entry, () => this.#call('modifiedAt', this.#locateEntry(entry)));
  }

  /** The magic number of the file system that holds a path. */
  fileSystemType(file: string): number | undefined {
    return this.#attempt(file, () => this.#call('fileSystemType', this.locate(file)));
  }

  /**
   * Like `locate`, but undefined on a remote mount. A watch misses the changes that others make
   * there, and setting one up can block.
   */
  locateForWatch(directory: string): string | undefined {
    const located = this.#quietly(directory, () => this.locate(directory));
    // A watch looks at the parent too.
    const isRemote = (file: string) => this.#remote?.holds(file);
    return located && [located, path.dirname(located)].some(isRemote) ? undefined : located;
  }

  /** A path of the host with every link followed. */
  realPath(file: string): string {
    return this.#attempt(file, () => this.#resolve('', file, { links: 0 })) ?? file;
  }

  /** The path by which this process reaches a path of the host. */
  locate(file: string): string {
    // The kernel resolves links against the real root, unless we must know which mount they lead to.
    if (this.root === '/' && !this.#remote) return path.isAbsolute(file) ? file : `/${file}`;
    return this.#prefix + this.#resolve('', file, { links: 0 }) || '/';
  }

  #locateEntry(entry: string): string {
    return `${this.locate(path.dirname(entry)).replace(/^\/$/, '')}/${path.basename(entry)}`;
  }

  #call<Name extends CallName>(name: Name, file: string, limit?: number) {
    const make = () =>
      this.#remote ? this.#remote.make(name, file, limit) : SYSTEM_CALLS[name](file, limit);
    const result = this.#trail
      ? this.#trail.follow([name, file, limit], file.slice(this.#prefix.length), make)
      : make();
    return result as ReturnType<(typeof SYSTEM_CALLS)[Name]>;
  }

  #follow(file: string): FileInfo | undefined {
    return this.#callIfThere('stat', this.locate(file));
  }

  /** Resolving the path may just have shown that it is missing, and a failed call is costly. */
  #callIfThere<Name extends CallName>(name: Name, located: string, limit?: number) {
    if (this.#missing.has(located.slice(this.#prefix.length))) return undefined;
    return this.#call(name, located, limit);
  }

  #attempt<T>(file: string, action: () => T): T | undefined {
    const result = this.#quietly(file, action);
    this.evidence?.note(file, result === undefined ? `${file} does not exist` : file);
    return result;
  }

  #quietly<T>(file: string, action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw new HostFileError(file, error);
    }
  }

  /** Follows links one name at a time, so that neither an absolute one nor `..` leaves the root. */
  #resolve(from: string, target: string, count: { links: number }): string {
    let current = target.startsWith('/') ? '' : from;
    let link: string | undefined;
    for (const name of target.split('/')) {
      if (name === '..') current = current.slice(0, Math.max(current.lastIndexOf('/'), 0));
      else if (name !== '' && name !== '.') {
        if (link !== undefined) this.#requireTarget(link, current);
        const entry = `${current}/${name}`;
        current = this.#step(current, name, count);
        link = current === entry ? undefined : entry;
      }
    }
    return current;
  }

  /** What seems to be missing beyond a link to nothing may be there all the same. */
  #requireTarget(link: string, target: string): void {
    if (target !== '' && !this.#resolved.has(target))
      throw new Error(`${link} is a link to nothing`);
  }

  #step(directory: string, name: string, count: { links: number }): string {
    const entry = `${directory}/${name}`;
    const known = this.#resolved.get(entry);
    if (known !== undefined) return known;
    const stats = this.#missing.has(directory)
      ? undefined
      : this.#call('lstat', this.#prefix + entry);
    if (stats) this.#missing.delete(entry);
    else this.#missing.add(entry);
    if (stats?.isDirectory) this.#resolved.set(entry, entry);
    if (!stats?.isLink) return entry;
    if (++count.links > MAX_LINKS) throw new Error('too many symbolic links encountered');
    const target = this.#resolve(directory, this.#call('readlink', this.#prefix + entry), count);
    this.#resolved.set(entry, target);
    return target;
  }
}
