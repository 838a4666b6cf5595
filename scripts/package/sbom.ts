// A CycloneDX list of the code that the packages hold.
import manifest from '../../package.json' with { type: 'json' };
import { digestOf } from './checksums.js';
import { readText } from './files.js';
import type { Runtime } from './runtime.js';

interface Software {
  name: string;
  version: string;
  license: string;
}

export function sbomOf(runtime: Runtime, time: number): string {
  const libraries = JSON.parse(readText('dist/libraries.json')) as Software[];
  const components = [
    ...libraries.map((library) => componentOf('library', library, npmPurl(library))),
    ...runtime.parts.map((part) =>
      part.name === 'nodejs'
        ? // Scanners know Node.js's advisories by this name.
          { ...componentOf('platform', part, part.purl), cpe: nodeCpe(part) }
        : componentOf('library', part, part.purl),
    ),
  ];
  const program = componentOf('application', manifest, `pkg:generic/hostcaps@${manifest.version}`);
  const content = {
    metadata: { timestamp: new Date(time * 1000).toISOString(), component: program },
    components,
    dependencies: [{ ref: program.purl, dependsOn: components.map(({ purl }) => purl) }],
  };
  const serialNumber = `urn:uuid:${uuidOf(JSON.stringify(content))}`;
  const header = { bomFormat: 'CycloneDX', specVersion: '1.5', serialNumber, version: 1 };
  return `${JSON.stringify({ ...header, ...content }, null, 2)}\n`;
}

function componentOf(type: string, { name, version, license }: Software, purl: string) {
  const licence = license.includes(' ') ? { expression: license } : { license: { id: license } };
  return { type, 'bom-ref': purl, name, version, licenses: [licence], purl };
}

const npmPurl = ({ name, version }: Software) =>
  `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;

const nodeCpe = ({ version }: Software) => `cpe:2.3:a:nodejs:node.js:${version}:*:*:*:*:*:*:*`;

/** Made from the text, since a random one would differ between two builds. */
function uuidOf(text: string): string {
  return digestOf('sha1', text).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-5$3-8$4-$5');
}
