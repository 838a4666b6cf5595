import test from 'ava';
import { HOSTS } from '../fixtures/hosts.js';
import { startRuntime } from '../helpers/cri-server.js';
import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { runProgram } from '../helpers/program.js';

const explain = (t, key, files, options = {}) =>
  runProgram(t, { host: createHostTree(t, files), ...options, args: ['explain', key] });

test('shows the source, the file and the raw text behind a cleaned value', async (t) => {
  t.like(await explain(t, 'hostcaps.dev/system.product', HOSTS['arm-vm']), {
    code: 0,
    stdout: `\
hostcaps.dev/system.product on this host
  decision:  published
  value:     Standard_PC__Q35___ICH9__2009
  source:    system
  evidence:  system.product = "Standard PC (Q35 + ICH9, 2009)"
             /sys/class/dmi/id/product_name: Standard PC (Q35 + ICH9, 2009)
`,
  });
});

test('shows an expression of several lines on one', async (t) => {
  const when = '[\n  "talos",\n  "flatcar"\n].exists(id, os.id == id)\n';
  const config = { rules: [{ name: 'a', when, labels: { immutable: 'true' } }] };
  const { stdout } = await explain(t, 'immutable', {}, { config });
  t.true(stdout.includes('when: [ "talos", "flatcar" ].exists(id, os.id == id)\n'), stdout);
});

test('shows the devices, the line of a feature file, or the rule', async (t) => {
  const files = { ...HOSTS['gpu-server'], 'etc/hostcaps/features.d/team': 'other\nrack=r12' };
  const { stdout } = await explain(t, 'gpu.hostcaps.dev/nvidia', files);
  t.deepEqual([...new Set(stdout.match(/0000:\w\w/g))], ['0000:3b', '0000:3c']);
  t.regex(
    (await explain(t, 'local.hostcaps.dev/rack', files)).stdout,
    /features.d\/team: rack=r12/,
  );

  const config = {
    rules: [{ name: 'talos', when: 'os.id == "talos"', labels: { immutable: 'true' } }],
  };
  t.regex(
    (await explain(t, 'immutable', files, { config })).stdout,
    /absent[^]*rule:talos[^]*when: os.id == "talos"\n +os.id = "ubuntu"/,
  );
});

test('says why a label is skipped or unknown', async (t) => {
  t.regex(
    (await explain(t, 'k8s.io/a', {}, { config: { labels: { 'k8s.io/a': 'b' } } })).stdout,
    /skipped \(restricted\)[^]*allowRestricted/,
  );
  t.regex(
    (await explain(t, 'hostcaps.dev/os.id', { 'etc/os-release': '' })).stdout,
    /unknown[^]*no readable ID/,
  );
});

test("shows a handler that the running runtime has not loaded, and never quotes the runtime's config", async (t) => {
  const criSocket = await startRuntime(t, {
    name: 'containerd',
    version: '2.1.4',
    handlers: [{ name: 'runc', userNamespaces: true }],
  });
  const files = {
    'etc/containerd/config.toml': `# kata-qemu secret\n${containerdConfig('runc', 'kata-qemu')}`,
  };
  const { stdout } = await explain(t, 'runtime.hostcaps.dev/kata-qemu', files, { criSocket });
  t.regex(
    stdout,
    /absent[^]*notLoaded has kata-qemu \(.*running daemon lacks\)\n +\/etc\/containerd\/config.toml\n/,
  );
  t.notRegex(stdout, /secret/);
});

test('a near miss suggests the right key', async (t) => {
  for (const key of ['hostcaps.dev/kernal.level', 'kernel.level']) {
    const { code, stdout } = await explain(t, key, {});
    t.is(code, 1);
    t.regex(stdout, /Did you mean hostcaps.dev\/kernel.level\?/);
  }
});

test('a key of a pool is explained by the pool, whether or not the host is in it', async (t) => {
  const pools = ['amd64', 'arm64'].map((name) => ({
    name,
    selector: `hostcaps.dev/arch=${name}`,
    labels: { [`${name}-label`]: 'x' },
    rules: [{ name: 'r', labels: { [`${name}-rule`]: 'x' } }],
  }));
  const explained = async (key) =>
    (await runProgram(t, { host: createHostTree(t), config: { pools }, args: ['explain', key] }))
      .stdout;
  for (const kind of ['label', 'rule']) {
    t.regex(
      await explained(`amd64-${kind}`),
      /published[^]*in the pool amd64, by hostcaps.dev\/arch=amd64/,
    );
    t.regex(
      await explained(`arm64-${kind}`),
      /absent[^]*not in the pool arm64.*hostcaps.dev\/arch=arm64/,
    );
  }
});
