import fs from 'node:fs';
import { testIf } from '../helpers/requires.js';
import { generate, GENERATED } from './files.js';

for (const [name, { needs = [] }] of Object.entries(GENERATED)) {
  testIf(...needs)(`${name} is fresh`, async (t) => {
    const { filepath, text } = await generate(name);
    t.is(fs.readFileSync(filepath, 'utf8'), text, 'Run npm run generate');
  });
}
