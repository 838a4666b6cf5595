// Many issuers take each refresh token once. Unless the new one is saved, kubectl is logged out.
import fs from 'node:fs';

export type Tokens = Partial<Record<'id-token' | 'refresh-token', string>>;

const TOKEN_FIELD = /((id-token|refresh-token)["']?\s*:\s*)(["']?)([^\s"',}]+)\3/g;

/** Changes only the tokens' own text, so that the rest of each kubeconfig stays as it was written. */
export function saveTokens(files: readonly string[], before: Tokens, after: Tokens): void {
  const withNewTokens = (text: string) =>
    text.replaceAll(TOKEN_FIELD, (field, start: string, key: keyof Tokens, _, value: string) =>
      value === before[key] ? start + JSON.stringify(after[key]) : field,
    );
  const holders = files.filter((file) => {
    const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    return withNewTokens(text) !== text;
  });
  for (const file of holders) {
    // kubectl takes the same lock.
    const lock = `${file}.lock`;
    fs.writeFileSync(lock, '', { flag: 'wx' });
    try {
      fs.writeFileSync(file, withNewTokens(fs.readFileSync(file, 'utf8')));
    } finally {
      fs.rmSync(lock);
    }
  }
}
