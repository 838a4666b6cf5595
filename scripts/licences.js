// What esbuild put into the bundle, from its metafiles. npm cannot tell: all are devDependencies.
import fs from 'node:fs';

const read = (file) => fs.readFileSync(file, 'utf8').trim();

/** Each package that has code in the bundle, with its folder and the files that the code is from. */
function bundledPackages(metafiles) {
  const filesByDirectory = new Map();
  for (const { inputs } of metafiles.flatMap(({ outputs }) => Object.values(outputs))) {
    for (const [file, { bytesInOutput }] of Object.entries(inputs)) {
      const directory = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];
      if (directory && bytesInOutput > 0)
        filesByDirectory.set(directory, [...(filesByDirectory.get(directory) ?? []), file]);
    }
  }
  // npm may have installed one release in several folders.
  const packages = new Map();
  for (const [directory, files] of filesByDirectory) {
    const { name, version, license } = JSON.parse(read(`${directory}/package.json`));
    packages.set(`${name} ${version}`, { name, version, license, directory, files });
  }
  return [...packages.keys()]
    .toSorted((a, b) => a.localeCompare(b, 'en'))
    .map((id) => packages.get(id));
}

export const librariesOf = (metafiles) =>
  bundledPackages(metafiles).map(({ name, version, license }) => ({ name, version, license }));

export const licencesOf = (metafiles) => bundledPackages(metafiles).map(licenceOf).join('\n');

function licenceOf({ name, version, license, directory, files }) {
  const notices = fs
    .readdirSync(directory)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  // Some packages carry their terms only at the top of each source file.
  const texts =
    notices.length > 0
      ? notices.map((file) => read(`${directory}/${file}`))
      : files.flatMap((file) => /^\/\/ Copyright.*(?:\n\/\/.*)*/.exec(read(file)) ?? []);
  if (texts.length === 0) throw new Error(`${name} has no licence text`);
  return `${'='.repeat(80)}\n${name} ${version}: ${license}\n\n${[...new Set(texts)].join('\n\n')}\n`;
}
