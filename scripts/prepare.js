// npm runs this after `npm ci`, before `npm pack`, and to install from a git URL.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

// For `npm install --global GIT_URL`, npm prepares its temporary clone with a second global install.
// That fetches no dependencies, and links the clone where the package is about to be unpacked.
const {
  npm_config_global: isGlobal,
  npm_config_global_prefix: prefix,
  _PACOTE_NO_PREPARE_: isClone,
} = process.env;
const destination = `${prefix}/lib/node_modules/hostcaps`;
if (isGlobal && isClone && fs.lstatSync(destination, { throwIfNoEntry: false })?.isSymbolicLink()) {
  fs.unlinkSync(destination);
  fs.mkdirSync(destination);
}

if (!fs.existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts'];
  execFileSync('npm', ['ci', ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
