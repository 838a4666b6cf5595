import test from 'ava';
import { arch } from '../../src/probes/arch.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const readWith = (t, machine) => read(arch, createHostTree(t, { 'proc/sys/kernel/arch': machine }));

test("uses Go's names", async (t) => {
  const names = {
    x86_64: 'amd64',
    aarch64: 'arm64',
    armv7l: 'arm',
    armv5tel: 'arm',
    i686: '386',
    ppc64le: 'ppc64le',
    ppc64: 'ppc64',
    s390x: 's390x',
    riscv64: 'riscv64',
    loongarch64: 'loong64',
  };
  for (const [machine, name] of Object.entries(names)) {
    t.deepEqual((await readWith(t, `${machine}\r\n`)).labels, {
      'hostcaps.dev/arch': name,
      'kubernetes.io/arch': name,
    });
  }
});

test("never guesses, and never gives a captured tree this machine's", async (t) => {
  t.like(await readWith(t, 'vax'), { state: 'failed', error: 'unknown architecture "vax"' });
  t.like(await readWith(t, null), {
    state: 'failed',
    error: '/proc/sys/kernel/arch is missing or empty',
  });
});
