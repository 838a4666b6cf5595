// The client library's own refresh cannot work: it omits the client secret and misreads the expiry.
import type { Tokens } from './oidc-save.js';

const EXPIRY_MARGIN_MS = 10_000;

type ProviderConfig = Partial<Record<string, string>>;

// Requests share one refresh, since an issuer may accept each refresh token only once.
const refreshes = new WeakMap<ProviderConfig, Promise<string>>();

/** A valid ID token for a kubeconfig's `oidc` auth provider. New tokens are kept in `config`. */
export async function oidcToken(
  config: ProviderConfig,
  onRefresh?: (before: Tokens, after: Tokens) => void,
): Promise<string | undefined> {
  const { 'id-token': token, 'refresh-token': refreshToken, 'idp-issuer-url': issuer } = config;
  if (!refreshToken || !issuer || expiryOf(token) > Date.now() + EXPIRY_MARGIN_MS) return token;

  const refresh = async () => {
    const { refreshTokens } = await import('./oidc-refresh.js');
    const tokens = await refreshTokens(issuer, refreshToken, config);
    const after = { 'id-token': tokens.idToken, 'refresh-token': tokens.refreshToken };
    Object.assign(config, after);
    onRefresh?.({ 'id-token': token, 'refresh-token': refreshToken }, after);
    return tokens.idToken;
  };
  if (!refreshes.has(config))
    refreshes.set(
      config,
      refresh().finally(() => refreshes.delete(config)),
    );
  return refreshes.get(config);
}

function expiryOf(token = ''): number {
  return (
    Number(
      /"exp":\s*(\d+)/.exec(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString())?.[1] ??
        0,
    ) * 1000
  );
}
