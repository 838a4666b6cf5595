import fs from 'node:fs';
import type { RequestOptions } from 'node:https';
import os from 'node:os';
import path from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node';
// A path of its own gives it a file of its own in the bundle, apart from the typed APIs.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { CORE_SCHEMA, load, Type } from 'js-yaml';
import { messageOf, UsageError } from '../model/errors.js';
import type { Tokens } from './oidc-save.js';
import { takeAddressOptions } from './server-address.js';

/** The kubeconfig does not exist yet, as during a kubelet's TLS bootstrap. */
export class MissingKubeconfigError extends UsageError {}

/** The kubeconfig lacks the context that --context names. */
export class UnknownContextError extends UsageError {}

/** A file is on a network mount that does not answer, so a later try may succeed. */
export class MountDownError extends Error {}

/** Resolves to undefined if there is no such file. */
export type ReadFile = (file: string) => Promise<Buffer | undefined>;

const readDirectly: ReadFile = async (file) =>
  fs.statSync(file, { throwIfNoEntry: false }) && fs.readFileSync(file);

const NO_CLUSTER =
  'no cluster is configured: pass --kubeconfig, set KUBECONFIG or run in a pod. ' +
  "To see this host's labels without a cluster, run hostcaps --print";

export interface CredentialOptions {
  context?: string;
  /** Reads the kubeconfig and the files that it names. */
  readFile?: ReadFile;
  /** For a person at a terminal: adjusts the config, and a plugin may take as long as it needs. */
  forPerson?: (config: KubeConfig, cluster: Cluster) => void;
  /** Told of refreshed OIDC tokens, with the kubeconfig's files. */
  onRefresh?: (files: readonly string[], before: Tokens, after: Tokens) => void;
}

interface Access {
  server: string;
  options: RequestOptions;
}

interface Loaded {
  /** The files' contents when they were parsed. */
  texts: string;
  config: KubeConfig;
  cluster: Cluster;
  user: User;
  tokenFile: string | undefined;
  tlsFiles: Partial<Record<'ca' | 'cert' | 'key', string>>;
  oidc: Partial<Record<string, string>> | undefined;
  addressOptions: RequestOptions;
}

/** Who we are and where the cluster is. Files are read for each request, so rotation just works. */
export class Credentials {
  /** Empty in a pod that uses its ServiceAccount. */
  readonly #files: string[];
  readonly #isDefaultFile: boolean;
  readonly #read: ReadFile;
  readonly options: CredentialOptions;
  #pending: Promise<Access> | undefined;
  #loaded: Loaded | undefined;

  /** Not `loadFromDefault`, which prefers ~/.kube/config in a pod and falls back to localhost. */
  constructor(kubeconfig: string | undefined, options: CredentialOptions = {}) {
    this.options = options;
    const inHome = path.join(os.homedir(), '.kube', 'config');
    if (kubeconfig) this.#files = kubeconfig.split(path.delimiter).filter(Boolean);
    else if (process.env.KUBERNETES_SERVICE_HOST) this.#files = [];
    // Even looking for the file can block, so that is left to `readFile` if there is one.
    else if (options.readFile || fs.existsSync(inHome)) this.#files = [inHome];
    else throw new UsageError(NO_CLUSTER);
    this.#isDefaultFile = !kubeconfig;
    // A pod's own credentials are in memory, where no read blocks.
    this.#read = (this.#files.length > 0 && options.readFile) || readDirectly;
  }

  /** `agent` is set only where the kubeconfig asks for a proxy or for plain HTTP. */
  forRequest(): Promise<Access> {
    if (!this.options.forPerson) return this.#access();
    // Requests that start together must not each open a browser.
    return (this.#pending ??= this.#access().finally(() => (this.#pending = undefined)));
  }

  async #access(): Promise<Access> {
    const { config, cluster, user, tokenFile, tlsFiles, oidc, addressOptions } = await this.#load();
    const options = { ...addressOptions };
    const token = oidc
      ? await (
          await import('./oidc.js')
        ).oidcToken(oidc, this.options.onRefresh?.bind(undefined, this.#files))
      : tokenFile && (await this.#require(tokenFile)).toString().trim();
    if (token) Object.assign(user, { token });
    const dataOf = async (file: string) => (await this.#require(file)).toString('base64');
    if (tlsFiles.ca) Object.assign(cluster, { caData: await dataOf(tlsFiles.ca) });
    if (tlsFiles.cert) Object.assign(user, { certData: await dataOf(tlsFiles.cert) });
    if (tlsFiles.key) Object.assign(user, { keyData: await dataOf(tlsFiles.key) });
    await config.applyToHTTPSOptions(options);
    // The library's own agent keeps presenting the first client certificate that it saw.
    if (!cluster.proxyUrl && cluster.server.startsWith('https:')) delete options.agent;
    return { server: cluster.server, options };
  }

  /** The context's, as kubectl takes it. */
  async namespace(): Promise<string> {
    const { config } = await this.#load();
    return config.getContextObject(config.getCurrentContext())?.namespace || 'default';
  }

  /** Drops what the library has cached: an exec plugin's token, a proxy agent's certificate. */
  forget(): void {
    this.#loaded = undefined;
  }

  async #require(file: string): Promise<Buffer> {
    const bytes = await this.#read(file);
    if (!bytes) throw new Error(`${file} does not exist`);
    return bytes;
  }

  async #load(): Promise<Loaded> {
    const name = `kubeconfig ${this.#files.join(path.delimiter)}`;
    const files: { file: string; text: string }[] = [];
    try {
      for (const file of this.#files) {
        const bytes = await this.#read(file);
        if (bytes) files.push({ file, text: bytes.toString() });
      }
    } catch (error) {
      throw error instanceof MountDownError
        ? error
        : new UsageError(`${name}: ${messageOf(error)}`);
    }
    if (this.#files.length > 0 && files.length === 0) {
      if (this.#isDefaultFile) throw new UsageError(NO_CLUSTER);
      throw new MissingKubeconfigError(`${name} does not exist`);
    }
    try {
      const texts = JSON.stringify(files);
      if (this.#loaded?.texts !== texts)
        this.#loaded = {
          texts,
          ...select(files.length > 0 ? merge(files) : inCluster(), this.options),
        };
      return this.#loaded;
    } catch (error) {
      // A YAML error goes on to quote the file, which holds secrets.
      const Failure = error instanceof UnknownContextError ? UnknownContextError : UsageError;
      throw new Failure(`${name}: ${messageOf(error).split('\n')[0]}`);
    }
  }
}

interface Parsed {
  config: KubeConfig;
  tokenFiles: Map<User, string>;
}

function inCluster(): Parsed {
  const config = new KubeConfig();
  config.loadFromCluster();
  // The library would keep an expired token for up to a minute.
  const tokenFiles = new Map(
    config.users.map((user) => [user, String(user.authProvider.config.tokenFile)]),
  );
  for (const user of config.users) Object.assign(user, { authProvider: undefined });
  return { config, tokenFiles };
}

/** `<<` merges, the last of two equal keys wins, and a name such as 2024-01-01 is no date. */
const AS_KUBECTL_READS = {
  json: true,
  schema: CORE_SCHEMA.extend({
    implicit: [
      new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' }),
    ],
  }),
};

/** The first file to define a name wins, as with kubectl. */
function merge(files: { file: string; text: string }[]): Parsed {
  const config = new KubeConfig();
  const tokenFiles = new Map<User, string>();
  for (const { file, text } of files) {
    const part = new KubeConfig();
    const document = load(text, AS_KUBECTL_READS);
    part.loadFromString(JSON.stringify(document ?? {}));
    part.makePathsAbsolute(path.dirname(file));
    for (const { exec } of part.users) {
      if (exec?.command?.includes('/'))
        exec.command = path.resolve(path.dirname(file), exec.command);
    }
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;

    // The library ignores this key.
    const { users } = (document ?? {}) as { users?: { user?: { tokenFile?: string } }[] };
    for (const [index, user] of part.users.entries()) {
      const tokenFile = users?.[index]?.user?.tokenFile;
      if (tokenFile) tokenFiles.set(user, path.resolve(path.dirname(file), tokenFile));
    }
  }
  return { config, tokenFiles };
}

function select(
  { config, tokenFiles }: Parsed,
  { context, forPerson }: CredentialOptions,
): Omit<Loaded, 'texts'> {
  if (context && !config.getContextObject(context))
    throw new UnknownContextError(`it has no context "${context}"`);
  if (context) config.setCurrentContext(context);
  const [cluster, user] = [config.getCurrentCluster(), config.getCurrentUser()];
  if (!cluster)
    throw new Error('its current context names no cluster; hostcaps --print needs none');
  if (!user) throw new Error('its current context names no user');
  if (user.exec) {
    // The library omits this variable, and plugins choose their reply's format by it.
    const value = JSON.stringify({
      kind: 'ExecCredential',
      apiVersion: user.exec.apiVersion,
      spec: { interactive: false },
    });
    user.exec.env = [...(user.exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }];
  }
  const oidc: Loaded['oidc'] =
    user.authProvider?.name === 'oidc' ? user.authProvider.config : undefined;
  if (oidc) Object.assign(user, { authProvider: undefined });
  forPerson?.(config, cluster);
  const addressOptions = takeAddressOptions(cluster);
  // The library would read these itself, in a way that can block.
  const tlsFiles = { ca: cluster.caFile, cert: user.certFile, key: user.keyFile };
  Object.assign(cluster, { caFile: undefined });
  Object.assign(user, { certFile: undefined, keyFile: undefined });
  return { config, cluster, user, tokenFile: tokenFiles.get(user), tlsFiles, oidc, addressOptions };
}
