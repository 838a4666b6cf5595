import fs from 'node:fs';
import path from 'node:path';
import { findOnPath, PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { sh } from './tools.js';

export const BUSYBOX_IMAGE = 'localhost/busybox:test';
export const AGENT_IMAGE = `localhost/hostcaps:${JSON.parse(fs.readFileSync(path.join(PROJECT, 'package.json'), 'utf8')).version}`;

/** Builds the shipped Dockerfile on a base of Node.js and its libraries, and busybox for other pods. */
export async function buildImages(t, node) {
  const directory = temporaryDirectory(t);
  const buildah = (...args) =>
    sh('buildah', [
      '--root',
      `${directory}/storage`,
      '--runroot',
      `${directory}/run`,
      '--storage-driver',
      'vfs',
      ...args,
    ]);
  const build = (tag, context, ...args) =>
    buildah('build', '--isolation', 'chroot', '--pull-never', '--tag', tag, ...args, context);
  const fromFiles = async (tag, files, instructions = '') => {
    const context = temporaryDirectory(t);
    for (const [target, source] of Object.entries(files))
      fs.cpSync(fs.realpathSync(source), path.join(context, 'root', target));
    fs.mkdirSync(`${context}/root/etc`);
    fs.writeFileSync(`${context}/root/etc/os-release`, 'ID=image-os\nVERSION_ID=99\n');
    fs.writeFileSync(`${context}/Dockerfile`, `FROM scratch\nCOPY root /\n${instructions}`);
    await build(tag, context);
  };

  const libraries = (await sh('ldd', [node]))
    .match(/\/\S+/g)
    .map((file) => [
      file.includes('/ld-linux') ? file : `/nodejs/lib/${path.basename(file)}`,
      file,
    ]);
  await fromFiles(
    'localhost/base',
    { '/nodejs/bin/node': node, ...Object.fromEntries(libraries) },
    'ENV LD_LIBRARY_PATH=/nodejs/lib',
  );
  await fromFiles(
    BUSYBOX_IMAGE,
    { '/busybox': findOnPath('busybox') },
    'ENTRYPOINT ["/busybox", "sleep", "86400"]',
  );
  await build(
    AGENT_IMAGE,
    PROJECT,
    '--file',
    `${PROJECT}/daemonset/Dockerfile`,
    '--build-arg',
    'BASE_IMAGE=localhost/base',
  );

  const archives = [];
  for (const image of [AGENT_IMAGE, BUSYBOX_IMAGE]) {
    archives.push(`${directory}/${archives.length}.tar`);
    await buildah('push', image, `docker-archive:${archives.at(-1)}:${image}`);
  }
  return archives;
}
