import fs from 'node:fs';

/** The licence of each package that esbuild put into the bundle, from its metafiles. */
export function licencesOf(metafiles) {
  const packages = new Map();
  for (const { inputs } of metafiles.flatMap(({ outputs }) => Object.values(outputs))) {
    for (const file of Object.keys(inputs)) {
      const directory = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];
      if (directory) packages.set(directory, [...(packages.get(directory) ?? []), file]);
    }
  }
  return [...packages]
    .map(([directory, files]) => licenceOf(directory, files))
    .toSorted((a, b) => a.localeCompare(b, 'en'))
    .join('\n');
}

function licenceOf(directory, bundledFiles) {
  const read = (file) => fs.readFileSync(file, 'utf8').trim();
  const { name, version, license } = JSON.parse(read(`${directory}/package.json`));
  const files = fs
    .readdirSync(directory)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  // Some packages carry their terms only at the top of each source file.
  const texts =
    files.length > 0
      ? files.map((file) => read(`${directory}/${file}`))
      : bundledFiles.flatMap((file) => /^\/\/ Copyright.*(?:\n\/\/.*)*/.exec(read(file)) ?? []);
  if (texts.length === 0) throw new Error(`${name} has no licence text`);
  return `${'='.repeat(80)}\n${name} ${version}: ${license}\n\n${[...new Set(texts)].join('\n\n')}\n`;
}
