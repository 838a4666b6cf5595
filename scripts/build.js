// Builds dist/: a launcher, the source in parts, and a file for each library.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { bundle } from './bundle.js';
import { librariesOf, licencesOf } from './licences.js';
import { AGENT_PARTS } from './parts.js';

fs.rmSync('dist', { recursive: true, force: true });
const metafiles = await bundle(
  {
    'hostcaps.cjs': 'scripts/launcher/launcher.ts',
    'write-bytecode.cjs': 'scripts/launcher/write-bytecode.ts',
    'main.cjs': 'src/main.ts',
  },
  AGENT_PARTS,
);
fs.writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(metafiles));
fs.writeFileSync('dist/libraries.json', JSON.stringify(librariesOf(metafiles)));
execFileSync(process.execPath, ['dist/write-bytecode.cjs'], { stdio: 'inherit' });
