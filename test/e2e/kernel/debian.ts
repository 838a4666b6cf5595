import fs from 'node:fs';
import path from 'node:path';
import { sh } from '../tools.js';

const LEFT_OUT = ['doc', 'info', 'locale', 'man', 'perl'].map((name) => `./usr/share/${name}`);

/**
 * Unpacks packages of any architecture, with what they depend on, from this machine's apt sources.
 * apt keeps its state in `work`, so nothing is installed and the machine's own state is untouched.
 */
export async function openArchive(work, arch) {
  const downloads = path.join(work, 'archives');
  for (const directory of [downloads, path.join(work, 'lists')])
    fs.mkdirSync(path.join(directory, 'partial'), { recursive: true });
  fs.writeFileSync(path.join(work, 'status'), '');
  // These hooks would tidy or refresh the machine's own caches.
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  const settings = path.join(work, 'apt.conf');
  fs.writeFileSync(settings, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  const options = Object.entries({
    'Dir::State': work,
    'Dir::State::status': path.join(work, 'status'),
    'Dir::Cache': work,
    'APT::Architecture': arch,
    'APT::Architectures': arch,
    'Acquire::Retries': 3,
  }).flatMap(([name, value]) => ['-o', `${name}=${value}`]);
  const apt = (program, ...args) =>
    sh(program, ['-c', settings, ...options, ...args], { cwd: downloads });
  await apt('apt-get', 'update');

  async function unpackDownloads(root) {
    // Debian's packages expect these to be links into /usr.
    for (const name of ['bin', 'sbin', 'lib', 'lib64']) {
      fs.mkdirSync(path.join(root, 'usr', name), { recursive: true });
      fs.symlinkSync(`usr/${name}`, path.join(root, name));
    }
    const tar = ['-x', '--keep-directory-symlink', ...LEFT_OUT.map((name) => `--exclude=${name}`)];
    for (const name of fs.readdirSync(downloads).filter((file) => file.endsWith('.deb'))) {
      const file = path.join(downloads, name);
      const pipeline = 'set -o pipefail; dpkg-deb --fsys-tarfile "$0" | tar "$@"';
      await sh('bash', ['-c', pipeline, file, ...tar], { cwd: root });
      fs.rmSync(file);
    }
  }

  return {
    async unpack(root, packages) {
      const flags = ['--yes', '--download-only', '--no-install-recommends'];
      await apt('apt-get', 'install', ...flags, ...packages);
      await unpackDownloads(root);
    },
    /** Resolves to the kernel's release. */
    async unpackKernel(root) {
      const depends = await apt('apt-cache', 'depends', `linux-image-${arch}`);
      const [image, release] = /linux-image-(\d\S+)/.exec(depends);
      await apt('apt-get', 'download', image);
      await unpackDownloads(root);
      await sh('depmod', ['--basedir', root, release]);
      return release;
    },
  };
}
