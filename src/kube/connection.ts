import http from 'node:http';
import https from 'node:https';
import type { V1Status } from '@kubernetes/client-node';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf } from '../model/errors.js';
import { toJson } from '../model/text.js';
import { ApiError, BadReplyError } from './api-error.js';
import type { Credentials } from './credentials.js';

// Above the 10 s that an admission webhook gets by default.
const REQUEST_TIMEOUT_MS = 15_000;
const IDLE_SOCKET_MS = 5000;

export interface ApiRequest {
  method?: string;
  path: string;
  query?: Record<string, string>;
  body?: object;
  contentType?: string;
  accept?: string;
  /** For `request` and `requestText`: the reply may come in gzip, as large lists do for kubectl. */
  compressed?: boolean;
}

class TransportError extends Error {
  /** The server had closed a kept-alive connection. */
  readonly wasIdleSocket: boolean;

  constructor(server: string, cause: unknown, wasIdleSocket = false) {
    super(`cannot reach the API server at ${new URL(server).origin}: ${messageOf(cause)}`);
    this.wasIdleSocket = wasIdleSocket;
  }
}

/** JSON requests to the API server. Each has a deadline, since a frozen server gives no sign. */
export class Connection {
  readonly credentials: Credentials;
  // Its pool is keyed by certificate, so a rotated one gets a new connection.
  readonly #agent = new https.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });

  constructor(credentials: Credentials) {
    this.credentials = credentials;
  }

  async request<Result>(request: ApiRequest): Promise<Result> {
    return JSON.parse(await this.requestText(request)) as Result;
  }

  requestText(request: ApiRequest): Promise<string> {
    return this.exchange(request, readBody);
  }

  /** The deadline covers only the headers; the caller times the rest. */
  stream(request: ApiRequest): Promise<http.IncomingMessage> {
    return this.exchange(request, (response) => Promise.resolve(response));
  }

  /** The deadline covers `consume`, which is called again if the request is. */
  async exchange<Result>(
    request: ApiRequest,
    consume: (response: http.IncomingMessage) => Promise<Result>,
  ) {
    try {
      return await this.#attempt(request, consume);
    } catch (error) {
      const unauthorized = error instanceof ApiError && error.status === 401;
      if (unauthorized || error instanceof TransportError) this.credentials.forget();
      if (!unauthorized && !(error instanceof TransportError && error.wasIdleSocket)) throw error;
      return this.#attempt(request, consume);
    }
  }

  async #attempt<Result>(
    request: ApiRequest,
    consume: (response: http.IncomingMessage) => Promise<Result>,
  ) {
    // A login in a browser is not ours to time.
    if (this.credentials.options.forPerson) await this.credentials.forRequest();
    let outgoing: http.ClientRequest | undefined;
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => reject(new Error(`no answer in ${REQUEST_TIMEOUT_MS / 1000} s`)),
        REQUEST_TIMEOUT_MS,
      );
    });
    let server: string | undefined;
    try {
      const access = await Promise.race([this.credentials.forRequest(), deadline]);
      server = access.server;
      const sent = (outgoing = this.#send(server, access.options, request));
      const reply = new Promise<http.IncomingMessage>((resolve, reject) => {
        sent.on('response', resolve).on('error', reject);
      });
      return await Promise.race([reply.then(rejectFailure).then(consume), deadline]);
    } catch (error) {
      if (error instanceof ApiError || server === undefined) throw error;
      outgoing?.destroy();
      if (error instanceof BadReplyError) throw error;
      const reset = ['ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
      throw new TransportError(server, error, reset && outgoing?.reusedSocket);
    } finally {
      clearTimeout(timer);
    }
  }

  #send(server: string, options: https.RequestOptions, request: ApiRequest): http.ClientRequest {
    const { method = 'GET', path, query, body, contentType = 'application/json' } = request;
    const url = new URL(server + path);
    url.search = new URLSearchParams(query).toString();
    const headers = {
      ...(options.headers as http.OutgoingHttpHeaders),
      accept: request.accept ?? 'application/json',
      'user-agent': `hostcaps/${manifest.version}`,
      ...(request.compressed && { 'accept-encoding': 'gzip' }),
      ...(body && { 'content-type': contentType }),
    };
    const transport = url.protocol === 'http:' ? http : https;
    return transport
      .request(url, { agent: this.#agent, ...options, method, headers })
      .end(body === undefined ? undefined : toJson(body));
  }
}

async function rejectFailure(response: http.IncomingMessage): Promise<http.IncomingMessage> {
  const { statusCode = 0, headers } = response;
  if (statusCode >= 200 && statusCode < 300) return response;
  // A load balancer's error page is no Status object.
  const status = await readBody(response)
    .then((text) => JSON.parse(text) as V1Status)
    .catch(() => undefined);
  throw new ApiError(statusCode, status, headers['retry-after']);
}

async function readBody(response: http.IncomingMessage): Promise<string> {
  const body = await new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    response.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
  if (response.headers['content-encoding'] !== 'gzip') return body.toString();
  return (await import('./gunzip.js')).gunzipText(body);
}
