// Runs the build's bundler on a small project.
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { PROJECT, temporaryDirectory } from '../helpers/paths.js';
import { startProcess } from '../helpers/processes.js';

const esm = (name) => ({
  [`node_modules/${name}/package.json`]: '{ "type": "module", "main": "index.js" }',
  [`node_modules/${name}/index.js`]: `export const a = () => '${name} a';
    export const B = () => '${name} B';
    export const spare = () => '${name} spare';
    export default () => '${name} default';`,
});

async function build(t, files) {
  const cwd = temporaryDirectory(t);
  for (const [name, text] of Object.entries({ 'package.json': '{ "type": "module" }', ...files })) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }
  const node = (...args) => startProcess(t, process.execPath, args, { cwd }).exited;
  const script = `import { bundle } from ${JSON.stringify(path.join(PROJECT, 'scripts/bundle.js'))};
    await bundle({ 'main.cjs': 'main.ts' });`;
  const result = await node('--input-type=module', '--eval', script);
  fs.rmSync(path.join(cwd, 'node_modules'), { recursive: true, force: true });
  return {
    ...result,
    read: (name) => fs.readFileSync(path.join(cwd, 'dist', name), 'utf8'),
    run: async () => {
      const { stdout, stderr } = await node('dist/main.cjs');
      return stdout + stderr;
    },
  };
}

test('an import of any form works, and brings only what is used', async (t) => {
  const shaken = ['named', 'plain', 'space', 'again', 'star'];
  const { code, stderr, read, run } = await build(t, {
    ...Object.assign({}, ...[...shaken, 'whole', 'late'].map(esm)),
    'node_modules/effect/index.js': "console.log('effect');",
    'node_modules/common/index.js':
      "module.exports = Object.assign(() => 'common', { a: () => 'common a' });",
    'other.ts': "export { a as again } from 'again'; export * from 'star';",
    'main.ts': `import "effect"
      import { a as named, /* spare, */ } from "named"; import plain from 'plain';
      import * as space from 'space';
      import * as whole from 'whole';
      import common, { a as commonA } from 'common';
      import type { Absent } from 'absent';
      import { again, B } from './other.js';
      for (const call of [named, plain, space.B, again, B, common, commonA]) console.log(call());
      console.log(Object.keys(whole).sort().join());
      void import('late').then((late) => console.log(late.default(), late.a()));`,
  });
  t.is(code, 0, stderr);
  t.deepEqual((await run()).trim().split('\n'), [
    'effect',
    'named a',
    'plain default',
    'space B',
    'again a',
    'star B',
    'common',
    'common a',
    'B,a,default,spare',
    'late default late a',
  ]);
  for (const name of shaken) t.notRegex(read(`lib-${name}.cjs`), /spare/);
  t.notRegex(read('main.cjs'), /named a|late a|common a/);
});

test('source that loads later has a file of its own, shares its modules and stays strict', async (t) => {
  const { code, stderr, read, run } = await build(t, {
    'count.ts': 'export let count = 0; export const add = () => count++;',
    'late/unused.ts': "console.log('unused'); export {};",
    'late/used.ts': `import { add } from '../count.js';
      add();
      export function strictness() { return (function () { return this ?? 'late and strict'; })(); }`,
    'main.ts': `import { add, count } from './count.js';
      add();
      if (process.argv[2]) void import('./late/unused.js');
      void import('./late/used.js').then(({ strictness }) => console.log(strictness(), count));`,
  });
  t.is(code, 0, stderr);
  t.is(await run(), 'late and strict 2\n');
  t.notRegex(read('main.cjs'), /late and strict/);
});

const USES_YAML = {
  'node_modules/user/package.json': '{ "type": "module", "main": "index.js" }',
  'node_modules/user/index.js':
    "import * as yaml from 'js-yaml'; export const use = () => yaml.B();",
};

test('a shared library keeps what another library takes from it', async (t) => {
  const { read, run } = await build(t, {
    ...esm('js-yaml'),
    ...USES_YAML,
    'main.ts': "import { a } from 'js-yaml'; import { use } from 'user'; console.log(a(), use());",
  });
  t.is(await run(), 'js-yaml a js-yaml B\n');
  t.notRegex(read('lib-user.cjs'), /js-yaml B/);
  t.notRegex(read('lib-js-yaml.cjs'), /spare/);
});

test('a library keeps its own version of a shared library', async (t) => {
  const { run } = await build(t, {
    ...esm('js-yaml'),
    ...USES_YAML,
    'node_modules/user/node_modules/js-yaml/package.json': '{}',
    'node_modules/user/node_modules/js-yaml/index.js': "exports.B = () => 'nested B';",
    'main.ts': "import { B } from 'js-yaml'; import { use } from 'user'; console.log(B(), use());",
  });
  t.is(await run(), 'js-yaml B nested B\n');
});

const MISTAKES = [
  ['a missing library', "import 'absent';", /Could not resolve "absent"/],
  ['a missing export', "import { c } from 'one'; c();", /No matching export .* "c"/],
  ['a missing member', "import * as one from 'one'; one.c();", /"c" will always be undefined/],
] as const;

for (const [mistake, source, message] of MISTAKES) {
  test(`${mistake} fails the build`, async (t) => {
    const { code, stderr } = await build(t, { ...esm('one'), 'main.ts': source });
    t.is(code, 1);
    t.regex(stderr, message);
  });
}
