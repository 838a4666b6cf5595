import { spawn, type SpawnOptions } from 'node:child_process';
import { setImmediate } from 'node:timers/promises';
import {
  createConfiguration,
  ResponseContext,
  ServerConfiguration,
  wrapHttpLibrary,
  type Cluster,
  type Configuration,
  type KubeConfig,
  type RequestContext,
} from '@kubernetes/client-node';
import { getProxyForUrl } from 'proxy-from-env';
import { messageOf } from '../model/errors.js';
import { ApiError } from './api-error.js';
import { Connection, type ApiRequest } from './connection.js';
import { Credentials } from './credentials.js';
import { limitGarbage } from './list-memory.js';
import { saveTokens } from './oidc-save.js';
import { AS_TABLE, rowsOf, type Row, type Table } from './table.js';

// Two pages of Nodes and two of reports are held at once. At kubectl's 500 they take 50 MiB more.
const PAGE_SIZE = 250;
const MAX_EXPIRIES_OF_A_PAGE = 3;

interface Page<Item> {
  items: Item[];
  metadata?: { _continue?: string };
}

/** A page as the server sends it, with either `items` or a table's rows. */
type ListReply<Item> = Table & { items: Item[]; metadata?: { continue?: string } };

type List<Item> = (page: { limit: number; _continue?: string }) => Promise<Page<Item>>;

/** The client's typed APIs, over the agent's connection with its deadlines and clear errors. */
export class Fleet {
  readonly connection: Connection;
  /** Told how far a long job has got. */
  readonly progress: (text: string) => void;
  /** Told of a problem that does not stop the command. */
  readonly warn: (text: string) => void;

  constructor(
    kubeconfig: string | undefined,
    context: string | undefined,
    { progress, warn }: Pick<Fleet, 'progress' | 'warn'>,
  ) {
    const onRefresh: typeof saveTokens = (...change) => {
      try {
        saveTokens(...change);
      } catch (error) {
        warn(
          `warning: cannot save the new OIDC tokens, so you may have to log in again: ${messageOf(error)}`,
        );
      }
    };
    this.connection = new Connection(
      new Credentials(kubeconfig, { context, forPerson: behaveLikeKubectl, onRefresh }),
    );
    this.progress = progress;
    this.warn = warn;
  }

  api<Api>(Type: new (configuration: Configuration) => Api, accept?: string): Api {
    const send = async (request: RequestContext) => {
      const { pathname, searchParams } = new URL(request.getUrl());
      const body = request.getBody();
      const text = await this.connection.requestText({
        method: request.getHttpMethod(),
        path: pathname,
        query: Object.fromEntries(searchParams),
        body: typeof body === 'string' ? (JSON.parse(body) as object) : undefined,
        accept,
      });
      const reply = {
        text: () => Promise.resolve(text),
        binary: () => Promise.resolve(Buffer.from(text)),
        stream: () => null,
      };
      return new ResponseContext(200, { 'content-type': 'application/json' }, reply);
    };
    // Only the path of a request is used; the connection knows the server.
    const baseServer = new ServerConfiguration('https://cluster.invalid', {});
    return new Type(createConfiguration({ baseServer, httpApi: wrapHttpLibrary({ send }) }));
  }

  /** Each item of a list, a page at a time. The next page loads while this one is used. */
  async *each<Item>(what: string, list: List<Item>): AsyncGenerator<Item> {
    let count = 0;
    try {
      for (let next: Promise<Page<Item>> | undefined = readPage(list, undefined); next;) {
        const page: Page<Item> = await next;
        const { _continue } = page.metadata ?? {};
        next = _continue ? readPage(list, _continue) : undefined;
        // It is awaited later, and must not count as unhandled until then.
        next?.catch(() => {});
        if (next && count === 0) limitGarbage();
        count += page.items?.length ?? 0;
        if (next) this.progress(`read ${count} ${what}`);
        // The request leaves only once the event loop has had a turn.
        if (next) await setImmediate();
        yield* page.items ?? [];
      }
    } finally {
      // An error must not be printed after the count.
      if (count >= PAGE_SIZE) this.progress('');
    }
  }

  /** As `each`, but the items are the server's own JSON, which is much quicker to read. */
  eachRaw<Item>(what: string, request: ApiRequest): AsyncGenerator<Item> {
    return this.#eachIn<Item>(what, request, ({ items }) => items);
  }

  /** Each row of the table that the server makes of a list. */
  eachRow(what: string, request: ApiRequest, { withMetadata = false } = {}): AsyncGenerator<Row> {
    const query = { ...request.query, includeObject: withMetadata ? 'Metadata' : 'None' };
    return this.#eachIn<Row>(what, { ...request, query, accept: AS_TABLE }, rowsOf);
  }

  #eachIn<Item>(what: string, request: ApiRequest, itemsOf: (reply: ListReply<Item>) => Item[]) {
    return this.each(what, async ({ limit, _continue }) => {
      const query = {
        ...request.query,
        limit: String(limit),
        ...(_continue && { continue: _continue }),
      };
      const reply = await this.connection.request<ListReply<Item>>({
        ...request,
        query,
        compressed: true,
      });
      return { items: itemsOf(reply), metadata: { _continue: reply.metadata?.continue } };
    });
  }
}

/** For a token that has expired, the server gives one that goes on from the same item in newer data. */
async function readPage<Item>(
  list: List<Item>,
  token: string | undefined,
  expiries = 0,
): Promise<Page<Item>> {
  try {
    return await list({ limit: PAGE_SIZE, _continue: token });
  } catch (error) {
    const fresh = error instanceof ApiError && error.continueToken;
    if (!fresh || expiries >= MAX_EXPIRIES_OF_A_PAGE) throw error;
    return readPage(list, fresh, expiries + 1);
  }
}

function behaveLikeKubectl(config: KubeConfig, cluster: Cluster): void {
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(cluster.server).hostname);
  if (!cluster.proxyUrl && !isLoopback)
    Object.assign(cluster, { proxyUrl: getProxyForUrl(cluster.server) || undefined });

  // The library swallows what a plugin says, such as where to log in.
  const execFn = (command: string, args: string[], options: SpawnOptions) => {
    const plugin = spawn(command, args, { ...options, stdio: ['inherit', 'pipe', 'pipe'] });
    plugin.stderr.pipe(process.stderr);
    return plugin;
  };
  Object.assign((config as unknown as { execAuth: object }).execAuth, { execFn });
}
