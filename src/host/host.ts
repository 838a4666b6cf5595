import fs from 'node:fs';
import path from 'node:path';
import type { CriAnswer } from './cri.js';
import { Evidence } from './evidence.js';
import { HostFiles } from './files.js';
import type { Inventory } from './inventory.js';
import type { MetadataClient, MetadataService } from './metadata.js';
import { mountOrigin } from './mount-origin.js';
import { Mounts, readMountTable } from './mounts.js';
import { sharesNamespaceWithInit, type Namespace } from './namespaces.js';
import type { ReadableNames } from './readable-names.js';
import { RemoteCalls } from './remote-calls.js';
import type { Trail } from './trail.js';

const PROCFS_MAGIC = 0x9fa0;
/** The folders that systemd's PrivateDevices and PrivateTmp replace for a service. */
const PRIVATE_TO_A_SERVICE = /^\/(dev|tmp|var\/tmp)(\/|$)/;

/** The chart mounts a folder below each of these in /run, so they do not show that /run is mounted. */
const ABOVE_RECORDS = ['systemd', 'udev'];

export type InventoryTools = typeof import('./inventory-tools.js');

export interface HostOptions {
  root: string;
  /** Whether the agent runs in a pod, where its own root is an image. */
  inPod: boolean;
  /** Replaces every provider's metadata origin. */
  metadataUrl: string | undefined;
}

/** This process's own files, for those that the user names. */
export const OWN_ROOT: HostOptions = { root: '/', inPod: false, metadataUrl: undefined };

/** All that a probe can reach. Clients load on first use, since most hosts need few of them. */
export class Host {
  readonly files: HostFiles;
  readonly #options: HostOptions;
  readonly #remote: RemoteCalls | undefined;
  readonly #trail: Trail | undefined;
  #mounts: { text: string; table: Mounts | undefined } | undefined;
  #mountinfo: { host: string; own: string } | undefined;

  constructor(options: HostOptions, evidence?: Evidence, remote?: RemoteCalls, trail?: Trail) {
    this.files = new HostFiles(options.root, evidence, remote, trail);
    this.#trail = trail;
    this.#options = options;
    this.#remote = remote;
  }

  /**
   * Calls `read` so that no file on a remote mount can block this process. Where it meets such
   * files it is called several times, and the last call counts.
   */
  async withoutBlocking<T>(read: (host: Host) => T | Promise<T>): Promise<T> {
    const { table } = this.#readMounts();
    if (!table) return read(this);
    const remote = new RemoteCalls(table);
    for (;;) {
      const host = new Host(
        this.#options,
        this.files.evidence && new Evidence(),
        remote,
        this.#trail,
      );
      const [outcome] = await Promise.allSettled([(async () => read(host))()]);
      if (remote.isWaiting) await remote.fetch();
      else if (outcome.status === 'fulfilled') return outcome.value;
      else throw outcome.reason;
    }
  }

  #readMounts() {
    if (this.#mounts) return this.#mounts;
    const text = readMountTable();
    return (this.#mounts = { text, table: Mounts.read(text) });
  }

  /** The same host, which notes on the trail all that is asked of it. */
  leaving(trail: Trail): Host {
    const host = new Host(this.#options, undefined, undefined, trail);
    host.#mounts = this.#readMounts();
    trail.noteMounts(host.#mounts.text, host.#mounts.table);
    return host;
  }

  /** The same host, with no path remembered. */
  fresh(): Host {
    return new Host(this.#options);
  }

  /** Throws if this call of `withoutBlocking` will not count, so that nothing is kept or sent. */
  requireFinalAttempt(): void {
    if (this.#remote?.isWaiting) throw new Error('some files have not been read yet');
  }

  /** Call it before asking anything but a file. */
  #lookBeyondFiles(): void {
    this.requireFinalAttempt();
    this.#trail?.spoil();
  }

  /** Whether the root is the running machine rather than a captured tree. */
  get isRunningMachine(): boolean {
    if (this.files.root === '/') return true;
    return this.files.fileSystemType('/proc') === PROCFS_MAGIC;
  }

  /** Whether the root is the agent's own container, because no host root was given to a pod. */
  get isOwnContainer(): boolean {
    return this.#options.inPod && this.files.root === '/';
  }

  /** Whether the agent runs on the host itself, so that its own files and tools are the host's. */
  get isOwnRoot(): boolean {
    return this.files.root === '/' && !this.#options.inPod;
  }

  /** Whether a missing path is missing on the host too, and not merely left out of the mounts. */
  canSee(file: string): boolean {
    if (this.isOwnRoot) return true;
    const [, top = ''] = this.files.realPath(file).split('/');
    const isMounted = this.files.about('mounts', () => this.files.list(`/${top}`)?.length);
    return Boolean(isMounted) && this.#isMountedBelow(top, file);
  }

  /** Like `canSee`, but an empty /run counts, since a host has one after a reboot. */
  canSeeSocket(socket: string): boolean {
    return this.files.exists('/run') && this.#isMountedBelow('run', socket);
  }

  /** A top folder can be there only to hold the mounts further down. */
  #isMountedBelow(top: string, file: string): boolean {
    if (this.#options.inPod && this.isRunningMachine) return !this.isOutsideMounts(file);
    if (top !== 'run') return true;
    const names = this.files.about('mounts', () => this.files.list('/run')) ?? [];
    return names.length === 0 || names.some((name) => !ABOVE_RECORDS.includes(name));
  }

  /** Whether the agent runs in a pod, and the path lies in its image rather than in a mount. */
  isOutsideMounts(file: string): boolean {
    if (!this.#options.inPod) return false;
    let nearest = this.files.locate(file);
    // A remote mount is no part of the image, and looking at one can block.
    if (this.#remote?.holds(nearest)) return false;
    while (!fs.existsSync(nearest)) nearest = path.dirname(nearest);
    return fs.statSync(nearest).dev === fs.statSync('/').dev;
  }

  /**
   * Whether the host has another file system at this path than we do. A pod misses what was mounted
   * after it started, and a hardened service has a /dev and a /tmp of its own.
   */
  isOnAnotherMount(file: string): boolean {
    const { files } = this;
    const real = files.realPath(file);
    if (this.isOwnRoot ? !PRIVATE_TO_A_SERVICE.test(real) : !this.isRunningMachine) return false;
    this.#mountinfo ??= {
      host: files.read('/proc/1/mountinfo') ?? '',
      own: fs.readFileSync('/proc/self/mountinfo', 'utf8'),
    };
    const hosts = mountOrigin(this.#mountinfo.host, real);
    if (!hosts || (hosts.point === '/' && !this.isOwnRoot)) return false;
    return hosts.identity !== mountOrigin(this.#mountinfo.own, files.locate(real))?.identity;
  }

  /** Whether what the kernel tells this process from that namespace is true of the host. */
  isInHostNamespace(namespace: Namespace): boolean {
    if (this.isOwnRoot || !this.isRunningMachine) return true;
    // A pod's own first process is not the host's.
    return !this.isOwnContainer && sharesNamespaceWithInit(this.files, namespace);
  }

  /** The running kernel's `uname -m`. */
  async machine(): Promise<string | undefined> {
    return this.isRunningMachine ? (await import('node:os')).machine() : undefined;
  }

  /** Whether a total from the host's /proc/meminfo may be the pod's: LXCFS shows a reader its own limit. */
  mayBeOwnMemory(totalBytes: number): boolean {
    if (this.isOwnContainer) return this.files.fileSystemType('/proc/meminfo') !== PROCFS_MAGIC;
    return this.#options.inPod && totalBytes === process.constrainedMemory();
  }

  /** Undefined for a captured tree. */
  async inventory(): Promise<Inventory | undefined> {
    this.#trail?.spoil();
    return this.isRunningMachine ? (await import('./inventory.js')).readInventory() : undefined;
  }

  /** These run the tools of this process's own root, so they suit only an agent on the host itself. */
  async inventoryTools(): Promise<InventoryTools> {
    this.#lookBeyondFiles();
    return import('./inventory-tools.js');
  }

  /** Runs a shell and the host's tools, so it describes only this process's own root. */
  async readableNames(): Promise<ReadableNames> {
    if (this.isOwnContainer) throw new Error("a pod's tools would describe the pod");
    if (this.files.root !== '/' || !fs.existsSync('/bin/sh')) {
      throw new Error('readable names need a shell, and the host root to be /');
    }
    return (await import('./readable-names.js')).readReadableNames();
  }

  async gunzip(bytes: Buffer, maxOutputLength: number): Promise<string> {
    return (await import('node:zlib')).gunzipSync(bytes, { maxOutputLength }).toString();
  }

  async metadata(service: MetadataService): Promise<MetadataClient> {
    this.#lookBeyondFiles();
    const { MetadataClient } = await import('./metadata.js');
    const { metadataUrl } = this.#options;
    return new MetadataClient(metadataUrl ? { ...service, origins: [metadataUrl] } : service);
  }

  /** The files that hold a path which the user named: the host's if they do, or else our own. */
  filesHolding(file: string): HostFiles {
    const own = new HostFiles('/', this.files.evidence, this.#remote, this.#trail);
    return !this.files.exists(file) && own.exists(file) ? own : this.files;
  }

  /** Undefined if the daemon answers but does not serve CRI. */
  async askRuntime(locatedSocket: string): Promise<CriAnswer | undefined> {
    this.#lookBeyondFiles();
    const { askRuntime } = await import('./cri.js');
    return askRuntime(locatedSocket);
  }
}
