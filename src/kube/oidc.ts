// The client library's own refresh cannot work: it omits the client secret and misreads the expiry.
import fs from 'node:fs';
import https from 'node:https';
import { json } from 'node:stream/consumers';

const TIMEOUT_MS = 15_000;
const EXPIRY_MARGIN_MS = 10_000;

/** A valid ID token for a kubeconfig's `oidc` auth provider. A new one is kept in `config` only. */
export async function oidcToken(
  config: Partial<Record<string, string>>,
): Promise<string | undefined> {
  const { 'id-token': token, 'refresh-token': refreshToken, 'idp-issuer-url': issuer } = config;
  if (!refreshToken || !issuer || expiryOf(token) > Date.now() + EXPIRY_MARGIN_MS) return token;

  const { 'idp-certificate-authority': caFile, 'idp-certificate-authority-data': caData } = config;
  const ca = caData ? Buffer.from(caData, 'base64') : caFile && fs.readFileSync(caFile);
  const ask = (url: string, form?: URLSearchParams) =>
    new Promise<unknown>((resolve, reject) => {
      const headers = form && { 'content-type': 'application/x-www-form-urlencoded' };
      const options = {
        method: form ? 'POST' : 'GET',
        headers,
        ca,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      };
      https
        .request(url, options, (response) => resolve(json(response).catch(() => ({}))))
        .on('error', reject)
        .end(form?.toString());
    }) as Promise<Partial<Record<string, string>>>;

  const { token_endpoint: endpoint } = await ask(
    `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`,
  );
  if (!endpoint) throw new Error(`${issuer} is not an OIDC issuer`);
  const form = new URLSearchParams({
    grant_type: 'refresh_token',
    refresh_token: refreshToken,
    client_id: config['client-id'] ?? '',
  });
  if (config['client-secret']) form.set('client_secret', config['client-secret']);
  const reply = await ask(endpoint, form);
  if (!reply.id_token)
    throw new Error(
      `${issuer} would not refresh the token (${reply.error ?? 'no reason given'}): log in again`,
    );
  config['refresh-token'] = reply.refresh_token ?? refreshToken;
  return (config['id-token'] = reply.id_token);
}

function expiryOf(token = ''): number {
  return (
    Number(
      /"exp":\s*(\d+)/.exec(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString())?.[1] ??
        0,
    ) * 1000
  );
}
