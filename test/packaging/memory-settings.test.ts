import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { IMAGE_ENV } from '../helpers/image-env.js';
import { PROJECT } from '../helpers/paths.js';

for (const unit of ['hostcaps.service', 'user/hostcaps.service']) {
  test(`${unit} has the image's settings for memory`, (t) => {
    const settings = fs
      .readFileSync(path.join(PROJECT, 'systemd', unit), 'utf8')
      .match(/(?<=^Environment=)(MALLOC|NODE_OPTIONS).*/gm)
      .flatMap((line) => line.split(' '));
    t.deepEqual(
      settings,
      Object.entries(IMAGE_ENV).map((setting) => setting.join('=')),
    );
  });
}
