import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { Mounts } from '../../src/host/mounts.js';
import { HOSTS } from '../fixtures/hosts.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { printJson, runProgram } from '../helpers/program.js';
import { holds } from '../helpers/properties.js';
import { FUSE, mountRemotely } from '../helpers/remote-mount.js';
import { testIf } from '../helpers/requires.js';

const TABLE = String.raw`fuse-overlayfs / fuse.fuse-overlayfs rw 0 0
fusectl /sys/fs/fuse/connections fusectl rw 0 0
nfsd /proc/fs/nfsd nfsd rw 0 0
server:/a /mnt/a nfs4 rw,hard 0 0
tmpfs /mnt/a/local tmpfs rw 0 0
//server/my\040share /mnt/my\040share cifs rw 0 0
systemd-1 /boot autofs rw 0 0
/dev/sda1 /boot vfat rw 0 0
/dev/sda2 /srv/hidden ext4 rw 0 0
server:/b /srv nfs4 rw 0 0
nfs /nfs ext4 rw 0 0
 /mnt/nameless fuse.sshfs rw 0 0
`;

test('finds the remote mount that holds a path', (t) => {
  const expected = {
    '/': undefined,
    '/etc/hostcaps': undefined,
    '/sys/fs/fuse/connections/1': undefined,
    '/proc/fs/nfsd': undefined,
    '/mnt/a': '/mnt/a',
    '/mnt/a/b/c': '/mnt/a',
    '/mnt/ab': undefined,
    '/mnt/a/local/b': undefined,
    '/mnt/my share/b': '/mnt/my share',
    '/boot/config': undefined,
    '/srv/hidden/a': '/srv',
    '/nfs/a': undefined,
    '/mnt/nameless/a': '/mnt/nameless',
  };
  const mounts = new Mounts(TABLE);
  const found = Object.keys(expected).map((file) => [file, mounts.remoteHolding(file)]);
  t.deepEqual(Object.fromEntries(found), expected);
});

test('the deepest mount that no remote one hides decides, whatever its name holds', (t) => {
  const name = fc.constantFrom('a', 'ab', 'a b', '\t\n', '\\040', 'é', '\r', '\u00a0', ' nfs ');
  const names = fc.array(name, { minLength: 1, maxLength: 2 }).map((each) => `/${each.join('/')}`);
  const mount = fc.tuple(name, names, fc.constantFrom('ext4', 'nfs', 'fuse.s3fs'));
  // As the kernel does.
  const escape = (text) =>
    text.replaceAll(/[ \t\n\\]/g, (c) => `\\${c.charCodeAt(0).toString(8).padStart(3, '0')}`);
  holds(t, [fc.array(mount, { maxLength: 20 }), names], (mounts, directory) => {
    const table = mounts.map((fields) => `${fields.map(escape).join(' ')} rw 0 0\n`).join('');
    const [, point, type] =
      mounts
        .filter(([, each]) => `${directory}/`.startsWith(`${each}/`))
        .filter(([, each], index, all) =>
          all
            .slice(index + 1)
            .every(([, later, kind]) => kind === 'ext4' || later.length >= each.length),
        )
        .toSorted((a, b) => a[1].length - b[1].length)
        .at(-1) ?? [];
    const found = new Mounts(table).remoteHolding(`${directory}/file`);
    assert.equal(found, type === 'ext4' ? undefined : point);
  });
});

for (const [name, files] of Object.entries(HOSTS)) {
  testIf(FUSE)(`${name} reads the same through a remote mount`, async (t) => {
    const far = createHostTree(t, {
      ...files,
      'etc/hostcaps/features.d/a': link('/opt/a'),
      'etc/hostcaps/features.d/broken': link('/opt/none'),
      'opt/a': 'a=1',
    });
    const host = createHostTree(t, {}, {});
    const { wrapper } = await mountRemotely(t, far.root, host.root);
    const local = await printJson(t, { host: far });
    t.is(local.labels['local.hostcaps.dev/a'], '1');
    t.deepEqual(await printJson(t, { host, wrapper }), local);
  });
}

testIf(FUSE)('explain has the same evidence through a remote mount', async (t) => {
  const far = createHostTree(t);
  const host = createHostTree(t, {}, {});
  const { wrapper } = await mountRemotely(t, far.root, host.root);
  const args = ['explain', 'hostcaps.dev/os.id'];
  const { stdout } = await runProgram(t, { host: far, args });
  t.regex(stdout, /os-release/);
  t.is((await runProgram(t, { host, wrapper, args })).stdout, stdout);
});
