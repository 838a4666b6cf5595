// What `npm run package` builds. The packages are installed only on machines with a private root.
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { CHART, CHART_DIRECTORY } from '../helpers/chart.js';
import { startControlPlane } from '../helpers/control-plane.js';
import { link } from '../helpers/host-tree.js';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { Scope } from '../helpers/scope.js';
import { TestNode } from '../helpers/test-node.js';
import { CONTROL_PLANE, findTools, KUBERNETES, NODE_24 } from '../helpers/tools.js';
import { eventually } from '../helpers/wait.js';
import { copyOfRepository, npm } from './install.js';
import { bootMachine, selfContainedKubeconfig } from './systemd-machine.js';
import { NODE_TOOLS, requireSandbox, sh } from './tools.js';

const read = (...parts) => fs.readFileSync(path.join(...parts), 'utf8');
const { version } = JSON.parse(read(PROJECT, 'package.json'));
const ARCH = process.arch === 'x64' ? 'amd64' : process.arch;
const DEB = `hostcaps_${version}_${ARCH}.deb`;
const TREE = `hostcaps-${version}-linux-${ARCH}`;
const [TARBALL, SBOM] = [`${TREE}.tar.gz`, `hostcaps-${version}.cdx.json`];
const PACKED_CHART = `hostcaps-${version}.tgz`;
const RUNTIME = '/usr/lib/hostcaps/runtime/bin/node';
const [OS, RACK] = ['hostcaps.dev/os.id', 'example.com/rack'];
const CONFIG = `labels: { ${RACK}: r12 }\n`;
const LIBC_STATUS = `Package: libc6
Status: install ok installed
Architecture: ${ARCH}
Version: ${process.report.getReport().header.glibcVersionRuntime}
Maintainer: Debian
Description: The C library in this machine's /usr
`;

const scope = new Scope();
let cluster, release, otherRelease, unpacked, debian;

/** A checkout after `npm ci`, with the tools that are already here. */
async function checkout(t) {
  const directory = await copyOfRepository(t);
  fs.mkdirSync(`${directory}/.cache`);
  for (const shared of ['node_modules', '.cache/tools'])
    fs.symlinkSync(path.join(PROJECT, shared), path.join(directory, shared));
  return directory;
}

async function build(t, ...args) {
  const directory = await checkout(t);
  await npm(['run', 'package', '--', ...args], directory);
  return `${directory}/release`;
}

/** A Node, and its host with the kubelet's credentials. dpkg there knows only of libc6. */
async function bootNode(t, name, files = {}) {
  const node = new TestNode(cluster, name);
  await node.create();
  const machine = await bootMachine(t, {
    'etc/kubernetes/kubelet.conf': selfContainedKubeconfig(cluster, name),
    'var/lib/dpkg/status': LIBC_STATUS,
    'var/lib/dpkg/info/libc6.list': '',
    ...files,
  });
  for (const file of [DEB, TARBALL]) fs.linkSync(`${release}/${file}`, `${machine.root}/${file}`);
  // Standard input is empty, so dpkg fails if it asks a question.
  const shell = (script) => machine.inside('sh', '-ec', `exec 2>&1; cd /; ${script}`);
  const runtimeOfAgent = async () =>
    (await shell(`readlink /proc/${await machine.show('hostcaps', 'MainPID')}/exe`)).trim();
  return { ...machine, node, shell, runtimeOfAgent };
}

/** The commands under a heading of docs/install.md, for root to run. */
function documented(heading) {
  const [, script] = new RegExp(`^#+ ${heading}\n.*?\`\`\`sh\n(.*?)\`\`\``, 'ms').exec(
    read(PROJECT, 'docs/install.md'),
  );
  return script.replaceAll('sudo ', '').replaceAll('amd64', ARCH);
}

test.before(async () => {
  requireSandbox();
  // The two copies are committed at different moments.
  process.env.SOURCE_DATE_EPOCH = '1700000000';
  [release, otherRelease] = await Promise.all([build(scope), build(scope)]);
  const directory = path.join(temporaryDirectory(scope), 'with space');
  fs.mkdirSync(directory);
  await sh('tar', ['-xf', `${release}/${TARBALL}`, '-C', directory]);
  unpacked = path.join(directory, TREE);
  cluster = await startControlPlane(scope, findTools(CONTROL_PLANE));
  debian = await bootNode(scope, 'debian');
});
test.afterEach.always(async (t) => t.passed || t.log(await debian?.journal()));
test.after.always(() => scope.close());

test('the checksums cover every file, and a build in another folder gives the same bytes', async (t) => {
  const files = [TARBALL, SBOM, PACKED_CHART, DEB];
  t.deepEqual(fs.readdirSync(release).toSorted(), ['SHA256SUMS', ...files]);
  const checked = await sh('sha256sum', ['--strict', '-c', 'SHA256SUMS'], { cwd: release });
  t.is(checked, files.map((file) => `${file}: OK\n`).join(''));
  t.is(read(otherRelease, 'SHA256SUMS'), read(release, 'SHA256SUMS'));
});

test('the packed chart renders as its folder does', async (t) => {
  const render = (chart) =>
    sh(CHART.available.helm, ['template', 'hostcaps', chart, '--kube-version', KUBERNETES]);
  const packed = await render(`${release}/${PACKED_CHART}`);
  t.regex(packed, /^kind: DaemonSet$/m);
  t.is(packed, await render(CHART_DIRECTORY));
});

test('the SBOM and the licences name the bundled libraries and the runtime, and no build tool', async (t) => {
  const { bomFormat, components } = JSON.parse(read(release, SBOM));
  const purls = Object.fromEntries(components.map(({ name, purl }) => [name, purl]));
  const installed = (name) =>
    JSON.parse(read(PROJECT, 'node_modules', name, 'package.json')).version;
  t.is(bomFormat, 'CycloneDX');
  t.is(purls['@bufbuild/cel'], `pkg:npm/%40bufbuild/cel@${installed('@bufbuild/cel')}`);
  // Only another library needs this one.
  t.is(purls.oauth4webapi, `pkg:npm/oauth4webapi@${installed('oauth4webapi')}`);
  for (const name of ['ava', 'esbuild', 'typescript', 'undici']) t.false(name in purls, name);
  const runtime = await sh(`${unpacked}/lib/hostcaps/runtime/bin/node`, ['--version']);
  t.regex(runtime, /^v24\./);
  t.true(purls.nodejs.includes(`@${runtime.trim().slice(1)}`));

  const licences = ['THIRD-PARTY', 'RUNTIME']
    .map((kind) => read(unpacked, `share/doc/hostcaps/${kind}-LICENSES.txt`))
    .join('');
  t.deepEqual(
    [...licences.matchAll(/^={80}\n(\S+ \S+): /gm)].map(([, title]) => title),
    components.map((each) => `${each.name} ${each.version}`),
  );
  t.regex(licences, /^Node\.js is licensed for use as follows/m);
});

test("no file names the runtime's folder on the build machine", async (t) => {
  const { node } = findTools(NODE_24);
  const folders = [node, fs.realpathSync(node)].map((file) => path.resolve(file, '../..'));
  const search = sh('grep', ['-rlF', ...folders.flatMap((folder) => ['-e', folder]), unpacked]);
  await t.throwsAsync(search, { code: 1 });
});

test('kubectl runs and completes the plugin from the unpacked archive, through links', async (t) => {
  const bin = temporaryDirectory(t);
  for (const name of fs.readdirSync(`${unpacked}/bin`))
    fs.symlinkSync(path.relative(bin, `${unpacked}/bin/${name}`), `${bin}/${name}`);
  fs.writeFileSync(`${bin}/node`, '#!/bin/sh\nexit 9\n', { mode: 0o755 });
  const env = { PATH: `${bin}:/usr/bin`, KUBECONFIG: cluster.adminKubeconfig, HOME: bin };
  const kubectl = (...args) => sh(findTools(NODE_TOOLS).kubectl, args, { env });
  t.is(await kubectl('hostcaps', '--version'), `${version}\n`);
  t.regex(await kubectl('__complete', 'hostcaps', 'sta'), /^status\n/);
});

test('installing the .deb starts nothing, and the host needs no Node.js', async (t) => {
  const { shell, show, node } = debian;
  await t.throwsAsync(shell('command -v node || command -v npm'));
  const output = await shell(`dpkg --install ${DEB}`);
  t.regex(output, /then run: systemctl enable --now hostcaps/);
  t.notRegex(output, /another install/);
  t.is(await shell('dpkg --verify hostcaps'), '');
  t.is(await shell('head -n 1 /usr/bin/hostcaps'), `#!${RUNTIME}\n`);
  t.is(await shell('kubectl-hostcaps --version'), `${version}\n`);
  // As on an image's first boot.
  await shell('systemctl preset hostcaps.service hostcaps-once.timer');
  for (const unit of ['hostcaps.service', 'hostcaps-once.timer']) {
    t.is(await show(unit, 'UnitFileState'), 'disabled');
    t.is(await show(unit, 'ActiveState'), 'inactive');
  }
  t.deepEqual(await node.labels(), {});
});

test('each shell finds its completions', async (t) => {
  const { inside } = debian;
  const bash = `. /usr/share/bash-completion/completions/hostcaps
    COMP_WORDS=(hostcaps sta) COMP_CWORD=1; _hostcaps; echo "$COMPREPLY"`;
  t.is(await inside('bash', '-c', bash), 'status\n');
  t.is(await inside('fish', '-c', 'complete -C "kubectl-hostcaps sta"'), 'status\n');
  const zsh = 'autoload compinit; compinit -D -u; echo $_comps[hostcaps]';
  t.is(await inside('zsh', '-c', zsh), '_hostcaps\n');
});

// Logs whether V8 took each file's bytecode.
const SPY = `const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    console.error('bytecode', this.cachedDataRejected === false ? 'taken' : 'refused', options.filename);
  }
};`;

test("the agent labels its Node, on the package's runtime and bytecode", async (t) => {
  const { write, systemctl, show, shell, node, runtimeOfAgent } = debian;
  const [, options = ''] =
    /NODE_OPTIONS=([^"]*?)(?:"| [A-Z_]+=|$)/.exec(await show('hostcaps', 'Environment')) ?? [];
  write({
    'spy.cjs': SPY,
    'etc/hostcaps/config.yaml': CONFIG,
    'etc/hostcaps/hostcaps.env': `NODE_OPTIONS="${options} --require /spy.cjs"\n`,
    'local/bin/node': link('/usr/bin/false'),
    'local/bin/hostcaps': link('/usr/bin/false'),
  });
  await systemctl('enable', '--now', 'hostcaps');
  await node.hasLabel(OS, 'metal-os');
  await node.hasLabel(RACK, 'r12');
  t.is(await runtimeOfAgent(), RUNTIME);
  await eventually(async () => /bytecode taken .*main\.cjs/.test(await shell('journalctl')));
  t.notRegex(await shell('journalctl'), /bytecode refused/);
  write({ 'local/bin/node': null, 'local/bin/hostcaps': null });
});

test("the documented command runs with the agent's credentials and variables", async (t) => {
  const { write, shell } = debian;
  write({ 'etc/hostcaps/hostcaps.env': '# A comment\nHOSTCAPS_CLOUD=none\n' });
  const output = await shell(documented("Run a command with the agent's settings"));
  t.regex(output, /metadata +disabled/);
  t.regex(output, /connected as system:node:debian/);
});

test('an upgrade keeps /etc/hostcaps and the labels, and restarts the agent', async (t) => {
  const { write, show, shell, node, root } = debian;
  await shell(`dpkg-deb --raw-extract ${DEB} next
    sed -i 's/^Version: .*/&.1/' next/DEBIAN/control
    sed -i 's/^Description=.*/Description=The next release/' next/usr/lib/systemd/system/hostcaps.service
    echo '# A new setting.' | tee -a next/usr/share/hostcaps/config.yaml next/usr/share/hostcaps/hostcaps.env
    dpkg-deb -Znone --build next next.deb`);
  write({ 'etc/hostcaps/hostcaps.env': null, 'etc/hostcaps/features.d/site': 'cooled\n' });
  const before = await show('hostcaps', 'MainPID');
  await shell('dpkg --install next.deb');

  t.is(read(root, 'etc/hostcaps/config.yaml'), CONFIG);
  t.deepEqual(fs.readdirSync(`${root}/etc/hostcaps`).toSorted(), ['config.yaml', 'features.d']);
  t.is(await show('hostcaps', 'Description'), 'The next release');
  t.is(await show('hostcaps', 'ActiveState'), 'active');
  t.not(await show('hostcaps', 'MainPID'), before);
  t.is(await show('hostcaps-once.timer', 'ActiveState'), 'inactive');
  t.like(await node.labels(), { [OS]: 'metal-os', [RACK]: 'r12' });
  await node.label({ [OS]: null });
  await node.hasLabel(OS, 'metal-os');
});

test('an upgrade leaves a stopped agent stopped, and a running timer running', async (t) => {
  const { systemctl, show, shell, node } = debian;
  await systemctl('stop', 'hostcaps');
  await systemctl('start', 'hostcaps-once.timer');
  await shell('dpkg --install next.deb');
  t.is(await show('hostcaps', 'ActiveState'), 'inactive');
  t.is(await show('hostcaps', 'UnitFileState'), 'enabled');
  t.is(await show('hostcaps-once.timer', 'ActiveState'), 'active');
  await node.label({ [OS]: null });
  await systemctl('start', 'hostcaps-once');
  await node.hasLabel(OS, 'metal-os');
});

test('an upgrade finishes, and says so, if the agent cannot start again', async (t) => {
  const { write, systemctl, shell } = debian;
  await systemctl('start', 'hostcaps');
  write({ 'etc/hostcaps/config.yaml': 'interval: soon' });
  t.regex(await shell('dpkg --install next.deb'), /hostcaps\.service did not start/);
  write({ 'etc/hostcaps/config.yaml': CONFIG });
});

test('removing stops the units, and keeps the config and the labels', async (t) => {
  const { systemctl, show, shell, node, root } = debian;
  await systemctl('start', 'hostcaps');
  const pid = await show('hostcaps', 'MainPID');
  await shell('dpkg --remove hostcaps');
  await t.throwsAsync(shell(`test -d /proc/${pid}`));
  for (const unit of ['hostcaps.service', 'hostcaps-once.timer']) {
    t.is(await show(unit, 'ActiveState'), 'inactive');
    t.is(await show(unit, 'LoadState'), 'not-found');
  }
  t.is(await shell('find /etc/systemd /usr/bin /usr/lib/systemd -name "*hostcaps*"'), '');
  t.is(read(root, 'etc/hostcaps/config.yaml'), CONFIG);
  t.is((await node.labels())[RACK], 'r12');
});

test("purging leaves only the user's own files", async (t) => {
  const { shell } = debian;
  await shell('dpkg --purge hostcaps');
  t.is(await shell('find /etc/hostcaps -type f'), '/etc/hostcaps/features.d/site\n');
  await shell(`rm -r /etc/hostcaps; dpkg --install ${DEB}; dpkg --purge hostcaps`);
  t.is(
    await shell('find /etc /overlay/changes /units /run -name "*hostcaps*" -not -path "/run/*/*"'),
    '',
  );
});

test("the documented steps move a host from npm's package to the .deb", async (t) => {
  const copied = ['hostcaps.service', 'hostcaps-once.service', 'hostcaps-once.timer'];
  const { root, shell, show, node, runtimeOfAgent } = await bootNode(t, 'from-npm', {
    ...Object.fromEntries(
      copied.map((name) => [`etc/systemd/system/${name}`, read(PROJECT, 'systemd', name)]),
    ),
    'etc/hostcaps/config.yaml': CONFIG,
    'local/bin/npm': link('../lib/node_modules/npm/bin/npm-cli.js'),
  });
  const ownNpm = path.resolve(process.execPath, '../../lib/node_modules/npm');
  await sh('cp', ['--recursive', '--no-target-directory', ownNpm, `${root}/npm`]);
  await shell(`mkdir -p /usr/local/lib/node_modules; mv /npm /usr/local/lib/node_modules`);
  fs.cpSync(process.execPath, `${root}/local/bin/node`);
  await npm(['pack', '--ignore-scripts', '--pack-destination', root], path.dirname(release));
  await shell(
    `npm install --global --offline ./hostcaps-${version}.tgz; systemctl enable --now hostcaps`,
  );
  await node.hasLabel(RACK, 'r12');

  // With the steps left out, the old install stays in charge.
  const warnings = await shell(`dpkg --install ${DEB}`);
  t.regex(warnings, /\/etc\/systemd\/system\/hostcaps\.service is from another install/);
  t.regex(warnings, /\/usr\/local\/bin\/hostcaps is from another install/);
  t.regex(await shell(`dpkg --install ${DEB}`), /is from another install/, 'on an upgrade');
  t.is(await runtimeOfAgent(), '/usr/local/bin/node');

  const labels = await node.labels();
  await shell(documented('Move from npm to the .deb'));
  t.is(await runtimeOfAgent(), RUNTIME);
  t.is(await show('hostcaps', 'FragmentPath'), '/usr/lib/systemd/system/hostcaps.service');
  t.is(await shell('command -v hostcaps'), '/usr/bin/hostcaps\n');
  t.is(read(root, 'etc/hostcaps/config.yaml'), CONFIG);
  t.like(await node.labels(), labels);
});

test('the documented steps install and upgrade the archive', async (t) => {
  const { shell, show, node, runtimeOfAgent, write, root } = await bootNode(t, 'archive');
  // Hardened hosts have such a umask, and sudo keeps it.
  await shell(`mkdir -p /usr/local/bin; umask 077; ${documented('Install the archive')}`);
  const installed = '/opt/hostcaps /etc/hostcaps /etc/systemd/system/hostcaps*';
  t.is(await shell(`find ${installed} -not -perm -o=r`), '');
  await shell('systemctl enable --now hostcaps');
  await node.hasLabel(OS, 'metal-os');
  t.is(await runtimeOfAgent(), '/opt/hostcaps/lib/hostcaps/runtime/bin/node');

  write({ 'etc/hostcaps/config.yaml': CONFIG });
  await shell(documented('Upgrade the archive') + documented('Install the archive'));
  await shell('systemctl start hostcaps');
  t.is(read(root, 'etc/hostcaps/config.yaml'), CONFIG);
  await node.hasLabel(RACK, 'r12');

  // As where /usr/local is read-only.
  write({ 'etc/hostcaps/hostcaps.env': 'PATH=/opt/hostcaps/bin:/usr/bin:/bin\n' });
  await t.notThrowsAsync(shell('rm /usr/local/bin/*hostcaps; systemctl restart hostcaps'));

  await shell(documented('Run from a timer'));
  t.is(await show('hostcaps', 'ActiveState'), 'inactive');
  t.is(await show('hostcaps-once.timer', 'ActiveState'), 'active');
});

// The tests fetch no release 24 from nodejs.org, so this machine's own Node.js stands in for it.
(process.config.variables.node_shared ? test.skip : test)(
  '--node packs a runtime that is one file',
  async (t) => {
    const other = await build(t, '--node', process.execPath);
    const depends = await sh('dpkg-deb', ['--field', `${other}/${DEB}`, 'Depends']);
    t.regex(depends, /^libc6 \(>= 2\.\d+\), .*libstdc\+\+6/);
    await sh('tar', ['-xf', TARBALL], { cwd: other });
    t.deepEqual(fs.readdirSync(`${other}/${TREE}/lib/hostcaps/runtime`), ['bin']);
    t.is(await sh(`${other}/${TREE}/bin/hostcaps`, ['--version']), `${version}\n`);
    t.like(JSON.parse(read(other, SBOM)).components.at(-1), {
      purl: `pkg:generic/node@${process.versions.node}`,
    });
  },
);

test('a wrong --node is named, and the last build stays', async (t) => {
  for (const [node, cause] of [
    ['/nowhere', /error: --node: \/nowhere does not exist/],
    ['/usr/bin/true', /error: \/usr\/bin\/true is no Node\.js/],
  ]) {
    const main = path.join(release, '../.cache/js/scripts/package/main.js');
    const { stderr } = await t.throwsAsync(
      sh(process.execPath, [main, '--node', node], { cwd: path.dirname(release) }),
    );
    t.regex(stderr, cause);
  }
  t.true(fs.existsSync(`${release}/${DEB}`));
});
