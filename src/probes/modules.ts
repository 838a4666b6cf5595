import type { HostFiles } from '../host/files.js';
import { readKernelRelease } from './kernel.js';
import type { Probe } from './probe.js';

export interface ModuleFacts {
  loadable: boolean | null;
  loaded: string[];
  builtIn: string[] | null;
  builtInFiles: string[] | null;
}

export const modules: Probe<ModuleFacts> = {
  name: 'modules',
  doc: "The kernel's modules. The agent reads `/proc/modules` and the running kernel's `modules.builtin`. In a module's name, write `_` in place of `-`.",
  facts: {
    loadable: ['bool', 'Whether the kernel can load modules'],
    loaded: ['list', 'The modules that are loaded'],
    builtIn: ['list', 'The modules that are built into the kernel'],
    builtInFiles: [
      'list',
      'The built-in modules by the names of their files, which keep their hyphens',
    ],
  },
  added: ['loadable', 'builtInFiles'],
  labels: [],
  read({ host: { files }, remember }) {
    // This also shows that /proc is there: a kernel without module support has no list.
    const builtIn = remember('built in', () =>
      readBuiltIn(files, readKernelRelease(files).version),
    );
    const loaded = files.read('/proc/modules');
    return {
      loadable: loaded !== undefined,
      loaded: (loaded?.match(/^[\w-]+(?= )/gm) ?? []).toSorted(),
      ...(builtIn ?? { builtIn: null, builtInFiles: null }),
    };
  },
};

function readBuiltIn(files: HostFiles, release: string) {
  const text =
    files.read(`/usr/lib/modules/${release}/modules.builtin`) ??
    files.read(`/lib/modules/${release}/modules.builtin`);
  if (!text?.trim()) return null;
  const names = text
    .split('\n')
    .map((line) => line.slice(line.lastIndexOf('/') + 1).trim())
    .filter((name) => name.endsWith('.ko'))
    .map((name) => name.slice(0, -'.ko'.length));
  return {
    builtIn: names.map((name) => name.replaceAll('-', '_')).toSorted(),
    builtInFiles: names.toSorted(),
  };
}
