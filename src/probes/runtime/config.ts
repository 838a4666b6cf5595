/** What a runtime's config says about handlers, whether it came from files or from the daemon. */
export interface RuntimeConfig {
  defaultHandler: string | undefined;
  /** Each handler and the programs it needs, shim first: absolute paths, or names to find on PATH. */
  handlers: Map<string, string[]>;
  /** Handlers that only some versions of the runtime would load from these files. */
  ambiguous: string[];
  /** What unpacks the images of the default handler's pods, where this config can tell. */
  snapshotter?: string;
  socket?: string;
  /** The files that containerd reads this from. */
  paths?: string[];
  /** Why the files may have more to say, if they may. `handlers` then has only those that are certain. */
  incomplete?: string;
}

export type Table = Record<string, unknown>;

/** The table at a path of keys, if there is one. */
export function tableAt(value: unknown, ...keys: string[]): Table | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const [key, ...rest] = keys;
  return key === undefined ? (value as Table) : tableAt((value as Table)[key], ...rest);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => textOf(item) ?? []) : [];
}

/** The programs behind a containerd handler, from the fields of its entry. */
export function containerdBinaries(
  type: unknown,
  shimPath: unknown,
  binaryName: unknown,
): string[] {
  const [name, version] = textOf(type)?.split('.').slice(-2) ?? [];
  const shimOfType = version === undefined ? name : `containerd-shim-${name}-${version}`;
  const shim = textOf(shimPath) ?? shimOfType;
  // The shim of the first runtime API does not follow the naming rule.
  if (!shim || type === 'io.containerd.runtime.v1.linux') return [];
  const binary = name === 'runc' ? textOf(binaryName) : undefined;
  return binary ? [shim, binary] : [shim];
}

/** Takes the handlers out of the JSON that CRI's verbose Status carries, and nothing else. */
export function parseLoadedConfig(json: string | undefined): RuntimeConfig | undefined {
  let config: unknown;
  try {
    config = JSON.parse(json ?? 'null');
  } catch {
    // The parser's message would quote the text, which can hold passwords.
    return undefined;
  }
  const containerd = tableAt(config, 'containerd');
  const crio = tableAt(config, 'crio');
  const runtimes = tableAt(containerd, 'runtimes') ?? tableAt(crio, 'Runtimes');
  if (!runtimes) return undefined;
  const binaries = (entry: Table | undefined) =>
    // CRI-O drops a handler whose binary is missing, so there is nothing to check.
    crio
      ? []
      : containerdBinaries(
          entry?.runtimeType,
          entry?.runtimePath,
          tableAt(entry, 'options')?.BinaryName,
        );
  const defaultHandler = textOf(containerd?.defaultRuntimeName ?? crio?.DefaultRuntime);
  return {
    defaultHandler,
    snapshotter:
      textOf(tableAt(runtimes, defaultHandler ?? '')?.snapshotter) ??
      textOf(containerd?.snapshotter),
    handlers: new Map(
      Object.keys(runtimes).map((name) => [name, binaries(tableAt(runtimes, name))]),
    ),
    ambiguous: [],
  };
}
