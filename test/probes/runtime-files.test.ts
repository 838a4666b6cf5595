import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { parse } from 'smol-toml';
import { runtime } from '../../src/probes/runtime/runtime.js';
import { CONTAINERD } from '../helpers/containerd.js';
import { containerdConfig, createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { testIf } from '../helpers/requires.js';

const CONFIG = 'etc/containerd/config.toml';
const V2 = '"io.containerd.grpc.v1.cri"';
const V3 = '"io.containerd.cri.v1.runtime"';
const handler = (plugin, name, body = 'runtime_type = "io.containerd.runc.v2"') =>
  `[plugins.${plugin}.containerd.runtimes.${name}]\n${body}\n`;

const readWith = (t, files, version?) =>
  read(runtime, createHostTree(t, files), {
    kubelet: version && { containerRuntimeVersion: version },
  });
const handlersOf = async (...args) => (await readWith(...args)).facts.handlers;
const withheldOf = async (...args) =>
  (await readWith(...args)).withheld.map(({ key, reason }) => `${key.split('/')[1]} ${reason}`);

test('reads containerd config versions 1 to 4', async (t) => {
  for (const [header, plugin] of [
    ['', 'cri'],
    ['version = 2', V2],
    ['version = 3', V3],
    ['version = 4', V3],
  ]) {
    const text = `\uFEFF${header}\n[plugins.${plugin}.containerd]\ndefault_runtime_name = "crun"\n${handler(plugin, 'crun')}${handler(plugin, 'runc')}`;
    t.deepEqual(
      (await readWith(t, { [CONFIG]: text.replaceAll('\n', ' \r\n') })).labels,
      {
        'hostcaps.dev/runtime.name': 'containerd',
        'hostcaps.dev/runtime.default-handler': 'crun',
        'runtime.hostcaps.dev/crun': 'true',
        'runtime.hostcaps.dev/runc': 'true',
      },
      header,
    );
  }
});

test("finds each distribution's config, ahead of Docker's containerd", async (t) => {
  for (const file of [
    'var/lib/rancher/k3s/agent/etc/containerd/config.toml',
    'var/lib/rancher/rke2/agent/etc/containerd/config.toml',
    'etc/k0s/containerd.toml',
    'var/snap/microk8s/current/args/containerd.toml',
    'etc/cri/containerd.toml',
  ]) {
    t.deepEqual(
      await handlersOf(t, {
        [CONFIG]: 'disabled_plugins = ["cri"]',
        [file]: containerdConfig('runc', 'spin'),
      }),
      ['runc', 'spin'],
      file,
    );
  }
});

test("a pod does not take another containerd's config for its distribution's", async (t) => {
  const leftover = {
    [CONFIG]: `${containerdConfig('runc', 'nvidia')}${handler(V2, 'spin', 'runtime_type = "io.containerd.spin.v2"')}`,
    'usr/bin/containerd-shim-runc-v2': '',
  };
  const microk8s = { 'etc/systemd/system/snap.microk8s.daemon-containerd.service': '[Unit]\n' };
  const labelsOf = async (files, version, ...handlers) => {
    const { labels } = await read(runtime, createHostTree(t, { ...leftover, ...files }), {
      kubelet: {
        containerRuntimeVersion: `containerd://${version}`,
        runtimeHandlers: handlers.map((name) => ({ name })),
      },
    });
    return Object.keys(labels).filter((key) => /handler|^runtime\./.test(key));
  };
  t.deepEqual(await labelsOf({}, '1.7.23-k3s2'), []);
  t.deepEqual(await labelsOf(microk8s, '1.6.36'), []);
  t.deepEqual(await labelsOf({}, '2.0.5-k3s1', 'runc', 'spin'), [
    'runtime.hostcaps.dev/runc',
    'runtime.hostcaps.dev/spin',
  ]);
  // k3s can also run on the host's own containerd.
  t.deepEqual(await labelsOf({}, '1.7.23'), [
    'hostcaps.dev/runtime.default-handler',
    'runtime.hostcaps.dev/nvidia',
    'runtime.hostcaps.dev/runc',
  ]);
});

test('a handler that MicroK8s lists on every node needs some sign of its program', async (t) => {
  const unit = { 'etc/systemd/system/snap.microk8s.daemon-containerd.service': '[Unit]\n' };
  const onNode = (files) =>
    read(runtime, createHostTree(t, files), {
      kubelet: {
        containerRuntimeVersion: 'containerd://2.1.3',
        runtimeHandlers: [
          { name: 'kata' },
          { name: 'nvidia-container-runtime', userNamespaces: true },
          { name: 'runc' },
        ],
      },
    });
  const { facts, unknown } = await onNode(unit);
  t.deepEqual(facts.handlers, ['nvidia-container-runtime', 'runc']);
  t.true(unknown.includes('runtime.hostcaps.dev/kata'));
  t.true((await onNode({})).facts.handlers.includes('kata'));
  const installed = await onNode({
    ...unit,
    'var/snap/microk8s/current/args/containerd.toml':
      containerdConfig('runc') + handler(V2, 'kata', 'runtime_type = "io.containerd.kata.v2"'),
    'snap/microk8s/current/bin/containerd-shim-runc-v2': '',
    'snap/kata-containers/current/usr/bin/containerd-shim-kata-v2': '',
  });
  t.true(installed.facts.handlers.includes('kata'));
});

test('follows imports: globs, absolute and relative paths, and cycles', async (t) => {
  const files = {
    [CONFIG]: 'version = 3\nimports = ["/etc/containerd/conf.d/*.toml", "/none/*.toml"]',
    'etc/containerd/conf.d/a.toml': `version = 3\nimports = ["../extra", "../config.toml"]\n${handler(V3, 'a')}`,
    'etc/containerd/conf.d/b.toml': handler(V3, 'b'),
    'etc/containerd/conf.d/c.toml.bak': handler(V3, 'c'),
    'etc/containerd/extra': link('/opt/extra'),
    'opt/extra': containerdConfig('d'),
  };
  t.deepEqual(await handlersOf(t, files), ['a', 'b', 'd', 'runc']);
});

const IMPORTING = {
  [CONFIG]: `imports = ["import.toml"]\n${containerdConfig('runc', 'crun')}`,
  'etc/containerd/import.toml': containerdConfig('runc', 'kata'),
};

test('merges as the version in use does, and vouches only for what is certain without one', async (t) => {
  t.deepEqual(await handlersOf(t, IMPORTING, 'containerd://1.7.2'), ['kata', 'runc']);
  t.deepEqual(await handlersOf(t, IMPORTING, 'containerd://2.1.4'), ['crun', 'kata', 'runc']);
  t.deepEqual(await handlersOf(t, IMPORTING), ['kata', 'runc']);
  t.deepEqual(await withheldOf(t, IMPORTING), ['crun ambiguous']);
  t.true((await readWith(t, IMPORTING)).unknown.includes('runtime.hostcaps.dev/crun'));
  // containerd 1 would lose its default handler here, so this is containerd 2.
  t.deepEqual(
    await handlersOf(t, { ...IMPORTING, 'etc/containerd/import.toml': containerdConfig('kata') }),
    ['crun', 'kata', 'runc'],
  );
});

test('a version 3 drop-in under a version 2 root is read as each release reads it', async (t) => {
  const files = {
    [CONFIG]: `imports = ["conf.d/*.toml"]\n${containerdConfig('runc', 'crun')}`,
    'etc/containerd/conf.d/nvidia.toml': `version = 3\n${handler(V3, 'nvidia')}`,
  };
  t.deepEqual(await handlersOf(t, files, 'containerd://1.7.28'), ['crun', 'runc']);
  t.deepEqual(await handlersOf(t, files, 'containerd://2.2.0'), ['nvidia', 'runc']);
  for (const version of ['2.3.5', '2.3.10', '2.4.0'])
    t.deepEqual(await handlersOf(t, files, `containerd://${version}`), ['crun', 'nvidia', 'runc']);
  t.deepEqual(await handlersOf(t, files), ['nvidia', 'runc']);
  t.deepEqual(await withheldOf(t, files), ['crun ambiguous']);
  t.regex((await readWith(t, files, 'containerd://2.3.4')).error, /containerd 2.3.4 refuses/);
});

test("the snapshotter is the default handler's own, or else the daemon's", async (t) => {
  const images = 'version = 3\n[plugins."io.containerd.cri.v1.images"]\nsnapshotter = "stargz"\n';
  for (const [files, expected] of [
    [{ [CONFIG]: containerdConfig('runc') }, 'overlayfs'],
    [{ [CONFIG]: `version = 2\n[plugins.${V2}.containerd]\nsnapshotter = "zfs"` }, 'zfs'],
    [{ [CONFIG]: images + handler(V3, 'kata', 'snapshotter = "nydus"') }, 'stargz'],
    [{ [CONFIG]: images + handler(V3, 'runc', 'snapshotter = "erofs"') }, 'erofs'],
    [{ [CONFIG]: 'version = 3\nimports = ["/opt/*.toml"]' }, null],
    [{ 'etc/crio/crio.conf': '[crio.runtime.runtimes.crun]' }, undefined],
  ]) {
    t.is((await readWith(t, files)).facts.snapshotter, expected, JSON.stringify(files));
  }
});

testIf(CONTAINERD)('agrees with what a real containerd makes of the same files', async (t) => {
  const version = /\sv?(\d+\.\d+\.\d+)/.exec(
    execFileSync('containerd', ['--version'], { encoding: 'utf8' }),
  )[1];
  for (const files of [
    { [CONFIG]: '# The defaults' },
    { [CONFIG]: handler('cri', 'runc') + handler('cri', 'old') },
    {
      [CONFIG]: `version = 2\n[plugins.${V2}.containerd]\ndefault_runtime_name = "nvidia"\n${handler(V2, 'nvidia')}`,
    },
    IMPORTING,
    {
      ...IMPORTING,
      'etc/containerd/import.toml': `version = 2\n[plugins.${V2}]\nsandbox_image = "pause"`,
    },
  ]) {
    const tree = createHostTree(t, files);
    const dump = execFileSync(
      'containerd',
      ['--config', path.join(tree.root, CONFIG), 'config', 'dump'],
      { encoding: 'utf8', stdio: 'pipe' },
    );
    const { runtimes } = Object.values(parse(dump).plugins).find(
      (plugin) => plugin.containerd,
    ).containerd;
    t.deepEqual(
      await handlersOf(t, files, `containerd://${version}`),
      Object.keys(runtimes).toSorted(),
      JSON.stringify(files),
    );
  }
});

test('files that cannot be trusted give no handler, and are never quoted', async (t) => {
  for (const [text, state, error] of [
    ['password = "secret', 'failed', /config.toml is not valid TOML at line 1, column \d+$/],
    ['imports = ["/missing.toml"]', 'failed', /^\/missing.toml is missing$/],
    ['version = 5', 'failed', /unknown config version/],
    [
      `version = 3\n[plugins.${V3}.containerd]\ndefault_runtime_name = "ghost"`,
      'failed',
      /default handler/,
    ],
    ['version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]', 'unavailable', /disables/],
    [
      containerdConfig('runc', ...Array.from({ length: 256 }, (_, n) => `h${n}`)),
      'failed',
      /more than 256 handlers/,
    ],
    [null, 'unavailable', /found no container runtime/],
  ]) {
    const reading = await readWith(t, { [CONFIG]: text });
    t.deepEqual([reading.state, reading.labels], [state, {}]);
    t.regex(reading.error, error);
  }
});

test("reads CRI-O's drop-ins in order, at any depth and with any extension", async (t) => {
  const files = {
    'etc/crio/crio.conf': '[crio.runtime]\ndefault_runtime = "runc"\n[crio.runtime.runtimes.runc]',
    'etc/crio/crio.conf.d/10-a.conf': '[crio.runtime]\ndefault_runtime = "kata"',
    'etc/crio/crio.conf.d/20-b/deep':
      '[crio.runtime]\ndefault_runtime = "crun"\n[crio.runtime.runtimes.kata]',
    [CONFIG]: containerdConfig('runc'),
  };
  t.like((await readWith(t, files)).facts, {
    name: 'cri-o',
    defaultHandler: 'crun',
    handlers: ['crun', 'kata', 'runc'],
  });
  t.is((await readWith(t, files, 'containerd://2.1.4')).facts.name, 'containerd');
});

test("CRI-O's built-in handler depends on its version", async (t) => {
  const files = { 'etc/crio/crio.conf.d/kata': '[crio.runtime.runtimes.kata]' };
  t.deepEqual(await handlersOf(t, files, 'cri-o://1.29.1'), ['kata', 'runc']);
  t.deepEqual(await handlersOf(t, files, 'cri-o://1.31.0'), ['crun', 'kata']);
  t.deepEqual(await handlersOf(t, files), ['kata']);
});

const MANY_BINARIES = {
  [CONFIG]:
    containerdConfig('runc', 'Ghost_x') +
    handler(V2, 'runsc', 'runtime_type = "io.containerd.runsc.v1"') +
    handler(V2, 'spin', 'runtime_type = "io.containerd.spin.v2"') +
    handler(
      V2,
      'kata',
      'runtime_type = "io.containerd.kata.v2"\nruntime_path = "/opt/kata/bin/shim"',
    ) +
    handler(
      V2,
      'crun',
      'runtime_type = "io.containerd.runc.v2"\noptions = { BinaryName = "crun" }',
    ),
  'usr/local/bin/containerd-shim-spin-v2': '',
};

test('withholds a handler whose binary is missing, but only where the default shim is visible', async (t) => {
  t.deepEqual(await withheldOf(t, MANY_BINARIES), ['Ghost_x invalid']);
  const files = { ...MANY_BINARIES, 'usr/bin/containerd-shim-runc-v2': '' };
  t.deepEqual(await handlersOf(t, files), ['runc', 'spin']);
  t.deepEqual(await withheldOf(t, files), [
    'Ghost_x invalid',
    'crun missing-binary',
    'kata missing-binary',
    'runsc missing-binary',
  ]);
});

test("looks for a shim on the PATH of containerd's unit, and cannot tell where that is not mounted", async (t) => {
  const host = {
    [CONFIG]:
      containerdConfig('runc') + handler(V2, 'spin', 'runtime_type = "io.containerd.spin.v2"'),
    'usr/bin/containerd-shim-runc-v2': '',
  };
  const dropIn = (line) => ({
    ...host,
    'etc/systemd/system/containerd.service.d/path.conf': `[Service]\n${line}\n`,
  });
  const withOpt = dropIn('Environment="A=b" "PATH=/opt/shims:/usr/bin:/bin"');
  const shim = { 'opt/shims/containerd-shim-spin-v2': '' };
  t.deepEqual(await handlersOf(t, { ...withOpt, ...shim }), ['runc', 'spin']);
  t.deepEqual(await handlersOf(t, withOpt), ['runc', 'spin']);
  const fromFile = (text) => ({
    ...dropIn('EnvironmentFile=-/etc/default/containerd'),
    ...shim,
    'etc/default/containerd': text,
  });
  for (const text of ['PATH=/opt/shims', 'A=b\r\n\r\n PATH = "/usr/bin:/opt/shims"\r\n'])
    t.deepEqual(await handlersOf(t, fromFile(text)), ['runc', 'spin']);
  for (const name of [
    '/etc/def*/containerd',
    '/run/metadata/containerd',
    '/run/env.d/*',
    '%E/default/%N',
    '/etc/default/[!x]*',
    '/etc/default/{containerd,b}',
  ]) {
    const files = { ...fromFile('PATH=/opt/shims'), ...dropIn(`EnvironmentFile=${name}`) };
    t.deepEqual(await handlersOf(t, files), ['runc', 'spin'], name);
  }
  const setsPath = '[Service]\nEnvironment=PATH=/opt/shims\n';
  for (const files of [
    fromFile('PATH=/usr/bin:\\\n/opt/shims'),
    { ...fromFile('PATH=/opt/shims'), ...dropIn('EnvironmentFile = /etc/default/containerd') },
    dropIn('Environment=A=b\\\nPATH=/opt/shims'),
    { ...host, 'etc/systemd/system/service.d/path.conf': setsPath },
    { ...host, 'run/systemd/system/containerd.service.d/path.conf': setsPath },
    { ...host, 'opt/containerd/bin/containerd-shim-spin-v2': '' },
  ])
    t.deepEqual(await handlersOf(t, { ...shim, ...files }), ['runc', 'spin']);
  for (const files of [
    { ...fromFile('PATH=/opt/shims'), ...dropIn('EnvironmentFile=/etc/default/*.env') },
    fromFile('#PATH=/opt/shims\nLD_LIBRARY_PATH=/opt/shims\n'),
    { ...dropIn('EnvironmentFile=-/etc/default/missing'), ...shim },
    { ...withOpt, 'opt/shims/other': '' },
    { ...host, ...shim },
    dropIn('Environment=PATH=/usr/bin:/bin'),
    dropIn('#Environment=PATH=/opt/shims'),
    dropIn('Environment=LD_LIBRARY_PATH=/opt/shims'),
  ])
    t.deepEqual(await withheldOf(t, files), ['spin missing-binary']);
});

test('a changed config counts only once containerd has restarted', async (t) => {
  const STARTED = 'run/systemd/units/invocation:containerd.service';
  const DROP_IN = 'etc/containerd/conf.d/a.toml';
  const labelled = {
    lastVia: 'files',
    lastPublished: ['runtime.hostcaps.dev/runc', 'runtime.hostcaps.dev/crun'],
    published: { 'hostcaps.dev/runtime.default-handler': 'runc' },
  };
  async function stateOf(config, secondsAfterStart, options: object = labelled, more = {}) {
    const tree = createHostTree(t, {
      [CONFIG]: 'version = 2\nimports = ["conf.d/*.toml"]',
      [DROP_IN]: link('/opt/a.toml'),
      'opt/a.toml': config,
      [STARTED]: link('0123456789abcdef'),
    });
    const setTime = (file, seconds) => fs.lutimesSync(`${tree.root}/${file}`, seconds, seconds);
    for (const file of [CONFIG, DROP_IN, STARTED]) setTime(file, 1000);
    setTime('opt/a.toml', 1000 + secondsAfterStart);
    tree.write(more);
    const kubelet = { containerRuntimeVersion: 'containerd://1.7.28' };
    const { state, error } = await read(runtime, tree, { kubelet, ...options });
    return error ?? state;
  }
  const added = containerdConfig('runc', 'crun', 'kata');
  const otherDefault = `${containerdConfig('runc', 'crun')}[plugins.${V2}.containerd]\ndefault_runtime_name = "crun"`;
  for (const config of [added, containerdConfig('runc'), otherDefault]) {
    t.regex(await stateOf(config, 60), /containerd.service has not restarted/);
    t.is(await stateOf(config, -1), 'ok');
  }
  t.is(await stateOf(added, 5), 'ok', 'the unit wrote it as it started');
  t.is(await stateOf(containerdConfig('runc', 'crun'), 60), 'ok', 'the handlers are the same');
  t.is(await stateOf(added, 60, {}), 'ok', 'a new Node');
  t.is(await stateOf(added, 60, labelled, { [STARTED]: null }), 'ok', 'no record of a start');
});

test('a shim on disk is no handler', async (t) => {
  t.deepEqual(
    await handlersOf(t, {
      [CONFIG]: containerdConfig('runc'),
      'dev/kvm': '',
      'usr/bin/containerd-shim-kata-v2': '',
    }),
    ['runc'],
  );
});
