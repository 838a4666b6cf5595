import { UnavailableError, type Probe } from './probe.js';

export const memory: Probe<{ gib: number; totalBytes: number; swapBytes: number }> = {
  name: 'memory',
  doc: 'Through systeminformation, where the host root is the running machine. Unavailable for a captured tree.',
  labels: [
    {
      key: 'memory.gib',
      example: '16',
      doc: 'Memory that the kernel can use, rounded up to GiB',
      value: (f) => f.gib,
    },
    {
      key: 'memory.swap',
      example: 'false',
      doc: 'Whether swap is on',
      value: (f) => f.swapBytes > 0,
    },
  ],
  async read({ host }) {
    const bytes = await host.memory();
    if (!bytes) throw new UnavailableError('the host root is not the running machine');
    // Up, because firmware and the kernel reserve some of what is installed.
    return {
      gib: Math.ceil(bytes.total / 2 ** 30),
      totalBytes: bytes.total,
      swapBytes: bytes.swap,
    };
  },
};
