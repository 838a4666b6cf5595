// https://github.com/containerd/containerd/blob/main/docs/man/containerd-config.toml.5.md
import path from 'node:path';
import type { Host } from '../../host/host.js';
import { UnavailableError } from '../probe.js';
import { containerdBinaries, tableAt, textOf, textsOf } from './config.js';
import type { RuntimeConfig, Table } from './config.js';
import { glob } from './glob.js';
import { MAX_CONFIG_FILES, readToml } from './toml.js';

const V1_PLUGIN = 'cri';
const V2_PLUGIN = 'io.containerd.grpc.v1.cri';
const V3_PLUGIN = 'io.containerd.cri.v1.runtime';
const V3_IMAGES_PLUGIN = 'io.containerd.cri.v1.images';
const CRI_PLUGINS = [V1_PLUGIN, V2_PLUGIN, V3_PLUGIN];
const NEWEST_CONFIG_VERSION = 4;
const DEFAULT_SNAPSHOTTER = 'overlayfs';
// The releases that do not start if an import has a newer config version than the root.
const REFUSES_NEWER_IMPORTS = /^2\.3\.[0-4](?!\d)/;
const BUILT_IN = { runtimes: { runc: { runtime_type: 'io.containerd.runc.v2' } } };

/** Where containerd 2 still honours the tables of config versions 1 and 2. */
type OldTables = 'nowhere' | 'in old files' | 'anywhere';

/**
 * Reads a config with its imports. containerd 1 and 2 merge them differently, so when the daemon's
 * version is unknown only what every workable reading agrees on counts.
 */
export function readContainerdConfig(host: Host, file: string, version?: string): RuntimeConfig {
  const { documents, paths, incomplete } = readWithImports(host, file);
  const disabled = documents.flatMap((document) => textsOf(document.disabled_plugins));
  if (disabled.some((plugin) => CRI_PLUGINS.includes(plugin))) {
    throw new UnavailableError(`${file} disables containerd's CRI plugin`);
  }
  const [rootVersion = 1, ...importVersions] = documents.map(versionOf);
  const newest = Math.max(rootVersion, ...importVersions);
  if (!(newest <= NEWEST_CONFIG_VERSION)) throw new Error(`${file} has an unknown config version`);
  if (newest > rootVersion && REFUSES_NEWER_IMPORTS.test(version ?? ''))
    throw new Error(`${file} imports a newer config version, which containerd ${version} refuses`);

  const [running = NaN, minor = NaN] = (version ?? '')
    .split('.')
    .map((n) => Number.parseInt(n, 10));
  const major = rootVersion >= 3 || (newest >= 3 && running !== 1) ? 2 : running;
  // Before 2.3 the files are merged first, so one new import stops the migration of an old root.
  const isMixed = rootVersion < 3 && newest >= 3;
  const policies: OldTables[] = [
    ...(isMixed && !(running > 2 || minor >= 3) ? (['nowhere'] as const) : []),
    ...(isMixed && running === 2 && minor < 3 ? [] : (['in old files', 'anywhere'] as const)),
  ];
  // In containerd 1, an import that we cannot see could replace every handler.
  if (incomplete && (documents.length === 0 || !(major >= 2)))
    throw new UnavailableError(incomplete);
  const readings = [
    ...(major >= 2 ? [] : [mergeAsContainerd1(documents, newest)]),
    ...(major === 1 ? [] : policies.map((policy) => mergeAsContainerd2(documents, policy))),
  ]
    .map(toConfig)
    // CRI does not load without its default handler, so no working node reads the files that way.
    .filter((reading) => reading.handlers.has(reading.defaultHandler));

  const last = readings.at(-1);
  if (!last && incomplete) throw new UnavailableError(incomplete);
  if (!last) throw new Error(`${file} does not declare its default handler`);
  const names = new Set(readings.flatMap((reading) => [...reading.handlers.keys()]));
  const isCertain = (name: string) => readings.every((reading) => reading.handlers.has(name));
  const ifAgreed = (field: 'defaultHandler' | 'snapshotter') =>
    !incomplete && readings.every((reading) => reading[field] === last[field])
      ? last[field]
      : undefined;
  return {
    defaultHandler: ifAgreed('defaultHandler'),
    snapshotter: ifAgreed('snapshotter'),
    handlers: new Map([...last.handlers].filter(([name]) => isCertain(name))),
    ambiguous: [...names].filter((name) => !isCertain(name)),
    socket: documents.map(socketOf).findLast(Boolean),
    paths,
    incomplete,
  };
}

/** The last file that touches CRI replaces its whole table, and any handler replaces runc. */
function mergeAsContainerd1(documents: Table[], version: number): Table[] {
  const plugin = version === 1 ? V1_PLUGIN : V2_PLUGIN;
  const cri = documents.map((document) => tableAt(document, 'plugins', plugin)).findLast(Boolean);
  const section = tableAt(cri, 'containerd') ?? {};
  return Object.keys(tableAt(section, 'runtimes') ?? {}).length > 0
    ? [section]
    : [BUILT_IN, section];
}

/** Files merge key by key. Only later releases are lenient about old tables in a new file. */
function mergeAsContainerd2(documents: Table[], oldTables: OldTables): Table[] {
  const sections = documents.flatMap((document) => {
    const version = versionOf(document);
    const plugins = [V3_PLUGIN];
    if (oldTables === 'anywhere' || (oldTables === 'in old files' && version < 3))
      plugins.unshift(...(version === 1 ? [V1_PLUGIN] : []), V2_PLUGIN);
    return [
      ...plugins.map((plugin) => tableAt(document, 'plugins', plugin, 'containerd') ?? {}),
      { snapshotter: tableAt(document, 'plugins', V3_IMAGES_PLUGIN)?.snapshotter },
    ];
  });
  return [BUILT_IN, ...sections];
}

/** Later sections win. */
function toConfig(sections: Table[]) {
  const entries = new Map<string, Table>();
  for (const section of sections) {
    for (const name of Object.keys(tableAt(section, 'runtimes') ?? {})) {
      const entry = tableAt(section, 'runtimes', name);
      entries.set(name, { ...entries.get(name), ...entry, ...tableAt(entry, 'options') });
    }
  }
  const lastText = (key: string) => sections.map((each) => textOf(each[key])).findLast(Boolean);
  const defaultHandler = lastText('default_runtime_name') ?? 'runc';
  return {
    defaultHandler,
    snapshotter:
      textOf(entries.get(defaultHandler)?.snapshotter) ??
      lastText('snapshotter') ??
      DEFAULT_SNAPSHOTTER,
    handlers: new Map(
      [...entries].map(([name, e]) => [
        name,
        containerdBinaries(e.runtime_type, e.runtime_path, e.BinaryName),
      ]),
    ),
  };
}

function versionOf(document: Table): number {
  return Number(document.version ?? 1);
}

function socketOf(document: Table): string | undefined {
  const table =
    tableAt(document, 'plugins', 'io.containerd.server.v1.grpc') ?? tableAt(document, 'grpc');
  return textOf(table?.address);
}

/** Breadth first, each file once, as containerd does. */
function readWithImports(host: Host, root: string) {
  const queue = new Set([root]);
  const documents: Table[] = [];
  let incomplete: string | undefined;
  const onMissing = (place: string) => {
    host.files.refuseBrokenLink(place);
    if (!host.canSee(place)) incomplete ??= `${root} imports from ${place}, which is not mounted`;
  };
  for (const file of queue) {
    const document = readToml(host.files, file);
    if (document) documents.push(document);
    else incomplete ??= `${file} is empty`;
    for (const pattern of textsOf(document?.imports)) {
      const target = path.resolve(path.dirname(file), pattern);
      for (const match of pattern.includes('*') ? glob(host, target, onMissing) : [target])
        queue.add(match);
      if (queue.size > MAX_CONFIG_FILES)
        throw new Error(`${root} imports more than ${MAX_CONFIG_FILES} files`);
    }
  }
  return { documents, paths: [...queue], incomplete };
}
