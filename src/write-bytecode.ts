// Compiles the bundle's files ahead of time, for the Node.js that runs this. The build makes it CommonJS.
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import { cacheFileOf, compile } from './code-cache.js';

// The launcher runs before any cache can, and the deferred libraries seldom run at all.
const UNCACHED = /^(hostcaps|write-bytecode|lib-.*)\.cjs$/;

for (const name of fs.readdirSync(__dirname)) {
  if (!name.endsWith('.cjs') || UNCACHED.test(name)) continue;
  const file = path.join(__dirname, name);
  // V8 would compile only the top level. The flag goes back first, since a cache records the flags.
  v8.setFlagsFromString('--no-lazy');
  const script = compile(file);
  v8.setFlagsFromString('--lazy');
  fs.mkdirSync(path.dirname(cacheFileOf(file)), { recursive: true });
  fs.writeFileSync(cacheFileOf(file), script.createCachedData());
}
