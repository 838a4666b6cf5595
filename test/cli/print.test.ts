import fs from 'node:fs';
import test from 'ava';
import { load } from 'js-yaml';
import { containerdConfig, createHostTree, ROOTLESS_ID_MAP } from '../helpers/host-tree.js';
import { findOnPath } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';
import { printJson, programCommand, runProgram } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

const FILES = {
  'etc/containerd/config.toml': containerdConfig('runc'),
  'proc/self/uid_map': ROOTLESS_ID_MAP,
  'etc/os-release': null,
};
const print = async (t, options, ...args) =>
  (await runProgram(t, { ...options, args: ['--print', ...args] })).stdout;

test('the table shows labels, skipped keys and sources that gave no answer', async (t) => {
  const config = {
    probes: { disable: ['kernel', 'cpu', 'system', 'hardware'] },
    labels: { rack: 'r12' },
  };
  t.is(
    await print(t, { host: createHostTree(t, FILES), config }),
    `\
LABEL                                    VALUE        SOURCE
hostcaps.dev/arch                        amd64        arch
hostcaps.dev/running-in-user-namespace   true         userns
hostcaps.dev/runtime.default-handler     runc         runtime
hostcaps.dev/runtime.name                containerd   runtime
kubernetes.io/arch                       amd64        arch
rack                                     r12          config
runtime.hostcaps.dev/runc                true         runtime

SKIPPED                                   SOURCE   REASON       DETAIL
kubernetes.io/running-in-user-namespace   userns   restricted   reserved for Kubernetes; list the key in allowRestricted to write it

SOURCE     STATE         DETAIL
os         failed        neither /etc/os-release nor /usr/lib/os-release exists
kernel     disabled
cpu        disabled
memory     unavailable   the host root has no /proc/meminfo
system     disabled
hardware   disabled
`,
  );
});

test('json, yaml and labels say the same', async (t) => {
  const options = {
    host: createHostTree(t, FILES),
    config:
      'labels: { a: 1.10, b: no }\nallowRestricted: [kubernetes.io/running-in-user-namespace]',
  };
  const json = await printJson(t, options);
  t.like(json, {
    labels: { a: '1.10', 'kubernetes.io/running-in-user-namespace': 'true' },
    sources: { os: { state: 'failed' } },
    facts: { kernel: { major: 6 } },
  });
  const yaml = await print(t, options, '-o', 'YAML');
  t.deepEqual(load(yaml), json);
  t.regex(yaml, /b: 'no'/, 'YAML 1.1 readers must get text too');
  t.is(
    await print(t, options, '-o', 'labels'),
    Object.entries(json.labels)
      .map((pair) => `${pair.join('=')}\n`)
      .join(''),
  );
});

test('control characters reach neither the table nor the log', async (t) => {
  const host = createHostTree(t);
  t.regex(
    await print(t, { host, config: { labels: { 'a\u001b[2J\nb': 'x' } } }),
    /a\\u001b\[2J\\u000ab +config +invalid/,
  );
  const { stderr } = await runProgram(t, { host, config: { 'a\nforged': 1 }, args: ['--print'] });
  t.regex(stderr, /^.*a\\u000aforged: unknown key.*\n$/);
});

test('large output arrives whole, and a reader may leave early', async (t) => {
  const config = {
    labels: Object.fromEntries(
      Array.from({ length: 5000 }, (_, n) => [`example.com/${'x'.repeat(50)}${n}`, 'x']),
    ),
  };
  const host = createHostTree(t);
  t.like((await printJson(t, { host, config })).labels, config.labels);
  const wrapper = ['bash', '-c', 'set -o pipefail; "$@" | head -1', 'bash'];
  t.like(await runProgram(t, { host, config, wrapper, args: ['--print'] }), {
    code: 0,
    stderr: '',
  });
});

testIf({
  available: findOnPath('script') && fs.existsSync('/proc'),
  advice: "needs util-linux's script",
})('a terminal gets colour unless NO_COLOR is set', async (t) => {
  const onTerminal = async (env) => {
    const [command, args, options] = await programCommand(t, {
      host: createHostTree(t),
      env,
      args: ['--print'],
    });
    const line = [command, ...args].map((word) => `'${word}'`).join(' ');
    return (await startProcess(t, 'script', ['-qec', line, '/dev/null'], options).exited).stdout;
  };
  t.true((await onTerminal({ TERM: 'xterm' })).includes('\u001b[36mamd64'));
  t.regex(await onTerminal({ TERM: 'xterm', NO_COLOR: '1' }), /arch +amd64 +arch/);
});

test('the config may be an open pipe, but a named one is refused at once', async (t) => {
  const host = createHostTree(t);
  const piped = ['bash', '-c', '"$@" --config <(echo "labels: {a: b}")', 'bash'];
  t.is((await printJson(t, { host, wrapper: piped })).labels.a, 'b');
  const named = ['bash', '-c', 'mkfifo "$0" && "$@" --config "$0"', `${host.root}/pipe`];
  const { code, stderr } = await runProgram(t, { host, wrapper: named, args: ['--print'] });
  t.is(code, 2);
  t.regex(stderr, /not a regular file/);
});
