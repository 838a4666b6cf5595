import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until the check gives something truthy, and returns that. */
export async function eventually(check, { timeout = 20_000, explain = () => '' } = {}) {
  const deadline = Date.now() + timeout;
  let failure;
  do {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
    await sleep(25);
  } while (Date.now() < deadline);
  throw new Error(`Timed out waiting for ${check}\n${await explain()}`, { cause: failure });
}
