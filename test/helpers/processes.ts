import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Starts a process that ends with the test. Its output collects in `stdout` and `stderr`. */
export function startProcess(t, command, args, options = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const handle = {
    pid: child.pid,
    stdout: '',
    stderr: '',
    running: true,
    exited: once(child, 'close').then(([code, signal]) => {
      handle.running = false;
      return { code, signal, stdout: handle.stdout, stderr: handle.stderr };
    }),
    signal: (signal) => child.kill(signal),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return handle.exited;
    },
  };
  child.stdout?.setEncoding('utf8').on('data', (text) => (handle.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (handle.stderr += text));
  t.teardown(() => handle.stop());
  return handle;
}
