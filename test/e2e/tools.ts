import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { KUBERNETES } from '../helpers/tools.js';

export const NODE_TOOLS = {
  name: 'node',
  programs: ['kubelet', 'kubectl', 'kube-scheduler', 'kube-controller-manager', 'prometheus'],
  packages: [
    ...['node', 'client', 'server'].map((part) => `kubernetes-${part}=${KUBERNETES}`),
    'prometheus',
  ],
};

/** Resolves to the command's output, and rejects with its errors. */
export async function sh(command, args, { input, ...options }: any = {}) {
  const running = promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options });
  running.child.stdin.on('error', () => {}).end(input);
  return (await running).stdout;
}

export function requireSandbox() {
  if (!process.env.SANDBOX)
    throw new Error('Run this through npm run test:e2e, which isolates it.');
}
