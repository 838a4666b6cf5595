import fs from 'node:fs';
import test from 'ava';
import { generate, GENERATED } from './files.js';

for (const name of Object.keys(GENERATED)) {
  test(`${name} is fresh`, async (t) => {
    const { filepath, text } = await generate(name);
    t.is(fs.readFileSync(filepath, 'utf8'), text, 'Run npm run generate');
  });
}
