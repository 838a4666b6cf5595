import fs from 'node:fs';
import { generate, GENERATED } from './files.js';

for (const name of Object.keys(GENERATED)) {
  const { filepath, text } = await generate(name);
  fs.writeFileSync(filepath, text);
}
