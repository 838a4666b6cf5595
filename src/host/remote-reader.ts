// A read from a remote mount can block for good, and nothing can interrupt it. A blocked thread would
// also keep this process from exiting, so a child process makes such reads.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { READER_VARIABLE, SYSTEM_CALLS, type Call, type CallResult } from './system-calls.js';

const TIMEOUT_MS = 2000;
const IDLE_MS = 500;

let reader: Promise<ChildProcess> | undefined;
let idle: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();
/** Mounts that did not answer. One is not asked again at once, nor while its reader is still blocked. */
const stuck = new Set<string>();

/** Makes one call at a time, so that a timeout shows which mount is to blame. */
export function callRemotely(mount: string, call: Call): Promise<CallResult> {
  const result = queue.then(() => send(mount, call)).catch(asFailure);
  queue = result;
  return result;
}

async function send(mount: string, call: Call): Promise<CallResult> {
  const silence = Object.assign(new Error(`the mount at ${mount} does not answer`), {
    code: 'ETIMEDOUT',
  });
  if (stuck.has(mount)) throw silence;
  clearTimeout(idle);
  const child = await (reader ??= startReader());
  const dismiss = () => {
    reader = undefined;
    child.kill('SIGKILL');
  };
  try {
    child.send(call);
    const [result] = await once(child, 'message', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    idle = setTimeout(dismiss, IDLE_MS);
    return result as CallResult;
  } catch {
    stuck.add(mount);
    const release = () => setTimeout(() => stuck.delete(mount), IDLE_MS);
    if (child.connected) child.once('exit', release);
    else release();
    dismiss();
    throw silence;
  }
}

async function startReader(): Promise<ChildProcess> {
  const child = fork(process.argv[1] ?? '', {
    env: { ...process.env, [READER_VARIABLE]: '1' },
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const stop = () => child.kill('SIGKILL');
  process.once('exit', stop);
  child.once('exit', () => process.off('exit', stop)).on('error', () => {});
  const ended = once(child, 'exit').then(() =>
    Promise.reject(new Error('the reader did not start')),
  );
  await Promise.race([once(child, 'message'), ended]).catch((error: unknown) => {
    reader = undefined;
    throw error;
  });
  return child;
}

/** What the child process does, until its parent goes. */
export function serveCalls(): void {
  process.on('message', ([name, file, limit]: Call) => {
    try {
      process.send?.({ value: SYSTEM_CALLS[name](file, limit) });
    } catch (error) {
      process.send?.(asFailure(error));
    }
  });
  process.send?.('ready');
}

function asFailure(error: unknown): CallResult {
  const { message, code } = error as NodeJS.ErrnoException;
  return { error: { message, code } };
}
