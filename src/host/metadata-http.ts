import fs from 'node:fs';
import http from 'node:http';

const REQUEST_TIMEOUT_MS = 2000;
const MAX_BODY_BYTES = 64 * 1024;

export interface Request {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: string;
}

/** No whole reply came from this address. */
export class UnreachableError extends Error {
  readonly timedOut: boolean;

  constructor(message: string, timedOut = false) {
    super(message);
    this.timedOut = timedOut;
  }
}

/** One exchange. node:http follows no redirect, and a private agent ignores the proxy variables. */
export function send(origin: string, { method, path, headers, body }: Request): Promise<Reply> {
  const name = `${method} ${origin}${path.split('?')[0]}`;
  // A URL cannot hold an interface.
  const url = new URL(path, origin.replace('%', ''));
  const scoped = origin.includes('%') && {
    hostname: `${url.hostname.slice(1, -1)}%${defaultInterface(readRoutes())}`,
  };

  return new Promise((resolve, reject) => {
    const fail = (error: Error) => {
      reject(error);
      request.destroy();
    };
    const failWithCause = (error: NodeJS.ErrnoException) =>
      fail(new UnreachableError(`${name} failed: ${error.code ?? error.message}`));
    const options = { method, headers: { ...headers, host: url.host }, agent: false, ...scoped };
    const request = http.request(url, options, (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > MAX_BODY_BYTES) fail(new Error(`the reply to ${name} is larger than 64 KiB`));
      });
      response.on('error', failWithCause);
      response.on('end', () => {
        resolve({
          status: response.statusCode ?? 0,
          headers: response.headers,
          body: Buffer.concat(chunks).toString(),
        });
      });
    });
    const deadline = setTimeout(() => {
      fail(new UnreachableError(`no answer to ${name} in ${REQUEST_TIMEOUT_MS / 1000} s`, true));
    }, REQUEST_TIMEOUT_MS);
    request.on('close', () => clearTimeout(deadline));
    request.on('error', failWithCause);
    request.end(body);
  });
}

/** From /proc/net/ipv6_route, where a default route has the destination ::/0. */
export function defaultInterface(routes: string): string {
  const name = [...routes.matchAll(/^0{32} 00 .* (\S+)$/gm)].find(
    ([, device]) => device !== 'lo',
  )?.[1];
  if (!name) throw new UnreachableError('there is no default IPv6 route');
  return name;
}

/** This process's own routes, whatever the host root. */
function readRoutes(): string {
  const file = '/proc/net/ipv6_route';
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
}
