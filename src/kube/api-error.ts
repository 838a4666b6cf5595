import type { V1Status } from '@kubernetes/client-node';

const MAX_MESSAGE_LENGTH = 64 * 1024;

/** The API server answered, and said no. */
export class ApiError extends Error {
  readonly status: number;
  /** How long the server asked us to wait, in milliseconds. */
  readonly retryAfter: number;
  /** Where a list can go on from, if its continue token has expired. */
  readonly continueToken: string | undefined;

  constructor(status: number, body: V1Status | undefined, retryAfterHeader?: string) {
    const detail = body?.message ? `: ${body.message.slice(0, MAX_MESSAGE_LENGTH)}` : '';
    super(`the API server answered ${status}${detail}`);
    this.status = status;
    this.retryAfter = (Number(retryAfterHeader ?? body?.details?.retryAfterSeconds) || 0) * 1000;
    // The body is the server's own JSON, in which the field lacks the client's underscore.
    const metadata = body?.metadata as { continue?: string } | undefined;
    this.continueToken = status === 410 ? metadata?.continue : undefined;
  }
}

/** Something answered, and we cannot use what it sent. */
export class BadReplyError extends Error {
  constructor(why: string) {
    super(`cannot use the API server's reply: ${why}`);
  }
}

/** The Node changed, went or was re-created after we read it. A JSON patch that no longer fits gets the generic text. */
export function isStale(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return (
    [404, 409].includes(error.status) ||
    (error.status === 422 && /metadata\.uid|rejected our request/.test(error.message))
  );
}

/** Authorization, admission or validation turned the write down. */
export function isRefusal(error: unknown): error is ApiError {
  return (
    error instanceof ApiError && [400, 403, 413, 422].includes(error.status) && !isStale(error)
  );
}

/** The server's refusal of a request, or undefined if it passed. Any other failure is thrown. */
export function refusalIn(request: Promise<unknown>): Promise<ApiError | undefined> {
  return request.then(
    () => undefined,
    (error: unknown) => (isRefusal(error) ? error : Promise.reject(error)),
  );
}

/** The Node would be too large to store. A dry run cannot show this, since it stores nothing. */
export function isTooLarge(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return error.status === 413 || /request is too large|message larger than max/.test(error.message);
}
