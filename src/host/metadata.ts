import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const REQUEST_TIMEOUT_MS = 2000;
const MAX_BODY_BYTES = 64 * 1024;
const MAX_ATTEMPTS = 4;
const FIRST_RETRY_MS = 200;
const MAX_RETRY_MS = 5000;
// A little over a second, since the server counts by its own clock.
const RATE_WINDOW_MS = 1100;

type Headers = Record<string, string>;

/** How one provider's metadata service wants to be asked. */
export interface MetadataService {
  origin: string;
  headers?: Headers;
  /** A header that marks a reply as the real service's. */
  replyHeader?: { name: string; value: string };
  /** A session token, fetched with PUT. */
  token?: { path: string; headers: Headers; sendAs: string; timeoutHint: string };
  requestsPerSecond?: number;
  /** A status that means "not yet", and how long it may last. */
  notReady?: { status: number; forMs: number };
}

export class MetadataStatusError extends Error {
  readonly status: number;

  constructor(request: string, status: number) {
    super(`the metadata service answered ${request} with HTTP ${status}`);
    this.status = status;
  }
}

class MetadataTimeoutError extends Error {}

interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: string;
}

/** The one way to a metadata service. No error quotes a body or a token. */
export class MetadataClient {
  readonly #service: MetadataService;
  readonly #startTimes: number[] = [];
  #token: Promise<Headers> | undefined;

  constructor(service: MetadataService) {
    this.#service = service;
  }

  /** The trimmed text at a path; undefined if the service has none. */
  async get(path: string): Promise<string | undefined> {
    const token = (this.#token ??= this.#fetchToken());
    let reply = await this.#sendWithRetries('GET', path, await token);
    if (reply.status === 401 && this.#service.token) {
      // Requests that were refused together share one new token.
      if (this.#token === token) this.#token = this.#fetchToken();
      reply = await this.#sendWithRetries('GET', path, await this.#token);
    }
    if (reply.status === 404) return undefined;
    if (reply.status !== 200) throw new MetadataStatusError(`GET ${path}`, reply.status);
    const mark = this.#service.replyHeader;
    if (mark && reply.headers[mark.name.toLowerCase()] !== mark.value) {
      throw new Error(`the reply to GET ${path} lacks "${mark.name}: ${mark.value}"`);
    }
    return reply.body.trim();
  }

  async #fetchToken(): Promise<Headers> {
    const { token } = this.#service;
    if (!token) return {};
    const reply = await this.#sendWithRetries('PUT', token.path, token.headers).catch((error) => {
      if (error instanceof MetadataTimeoutError) error.message += `; ${token.timeoutHint}`;
      throw error;
    });
    if (reply.status !== 200) throw new MetadataStatusError(`PUT ${token.path}`, reply.status);
    const value = reply.body.trim();
    if (!/^[!-~]+$/.test(value)) throw new Error('the metadata service gave a malformed token');
    return { [token.sendAs]: value };
  }

  async #sendWithRetries(method: string, path: string, headers: Headers): Promise<Reply> {
    const { notReady, origin } = this.#service;
    const started = now();
    for (let attempt = 1; ; attempt++) {
      await this.#waitForTurn();
      const reply = await send(method, new URL(path, origin), {
        ...this.#service.headers,
        ...headers,
      });
      const tryAgain =
        reply.status === notReady?.status
          ? now() - started < notReady.forMs
          : (reply.status === 429 || reply.status >= 500) && attempt < MAX_ATTEMPTS;
      if (!tryAgain) return reply;
      const asked = Number(reply.headers['retry-after']) * 1000 || 0;
      await sleep(Math.min(Math.max(asked, FIRST_RETRY_MS * 2 ** (attempt - 1)), MAX_RETRY_MS));
    }
  }

  async #waitForTurn(): Promise<void> {
    const limit = this.#service.requestsPerSecond;
    if (!limit) return;
    const start = Math.max(now(), (this.#startTimes.at(-limit) ?? -Infinity) + RATE_WINDOW_MS);
    this.#startTimes.push(start);
    if (start > now()) await sleep(start - now());
  }
}

function now(): number {
  return process.uptime() * 1000;
}

/** node:http follows no redirect, and a private agent ignores the proxy variables. */
function send(method: string, url: URL, headers: Headers): Promise<Reply> {
  const name = `${method} ${url.origin}${url.pathname}`;
  return new Promise((resolve, reject) => {
    const fail = (error: Error) => {
      reject(error);
      request.destroy();
    };
    const failWithCause = (error: NodeJS.ErrnoException) =>
      fail(new Error(`${name} failed: ${error.code ?? error.message}`));
    const request = http.request(url, { method, headers, agent: false }, (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > MAX_BODY_BYTES) fail(new Error(`the reply to ${name} is larger than 64 KiB`));
      });
      response.on('error', failWithCause);
      response.on('end', () => {
        const body = Buffer.concat(chunks).toString();
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body });
      });
    });
    const deadline = setTimeout(() => {
      fail(new MetadataTimeoutError(`no answer to ${name} in ${REQUEST_TIMEOUT_MS / 1000} s`));
    }, REQUEST_TIMEOUT_MS);
    request.on('close', () => clearTimeout(deadline));
    request.on('error', failWithCause);
    request.end();
  });
}
