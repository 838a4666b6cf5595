import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { PROJECT } from '../helpers/paths.js';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...fs.readdirSync(path.join(PROJECT, 'docs')).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));

const proseOf = (file) => fs.readFileSync(file, 'utf8').replaceAll(/^```.*?^```/gms, '');

/** As GitHub makes them from headings. */
const anchorsOf = (file) =>
  [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function resolves(link, from) {
  const [name, anchor] = link.split('#');
  const file = name ? path.resolve(path.dirname(from), name) : from;
  return fs.existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

for (const page of PAGES) {
  test(`each link in ${page} leads to a file and a heading that exist`, (t) => {
    const file = path.join(PROJECT, page);
    const text = proseOf(file).replaceAll(/`[^`\n]*`/g, '');
    const links = [...text.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
    t.deepEqual(
      links.filter((link) => !resolves(link, file)),
      [],
    );
  });
}
