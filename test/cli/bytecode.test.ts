import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { cacheDirectory } from '../../scripts/launcher/code-cache.js';
import { BYTECODE_SPY } from '../helpers/bytecode-spy.js';
import { createHostTree } from '../helpers/host-tree.js';
import { PROGRAM, temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { IMAGE_ENV, UNIT_ENV } from '../helpers/shipped-env.js';

/** Two of the files that `--print` loads when it has a config. */
// Some flags make V8 refuse bytecode. The image has only Node.js 24, and the units may have any.
const ENV = process.version.startsWith('v24.') ? IMAGE_ENV : UNIT_ENV;
const FILES = ['lib-valibot.cjs', 'main.cjs'];

function copyOfBuild(t) {
  const directory = temporaryDirectory(t);
  fs.cpSync(path.dirname(PROGRAM), directory, { recursive: true });
  const host = createHostTree(t);
  return {
    source: (name) => path.join(directory, name),
    cache: (name) => path.join(cacheDirectory(directory), `${name}.bin`),
    async print() {
      const result = await runProgram(t, {
        host,
        config: { labels: { 'example.com/a': 'b' } },
        program: path.join(directory, path.basename(PROGRAM)),
        args: ['--print'],
        env: {
          ...ENV,
          PATH: path.dirname(process.execPath),
          NODE_OPTIONS: `${ENV.NODE_OPTIONS} --require ${temporaryFile(t, BYTECODE_SPY, 'spy.cjs')}`,
        },
      });
      const cached = FILES.filter((name) => result.stderr.includes(`${directory}/${name}\n`));
      return { ...result, cached };
    },
  };
}

function edit(file, change) {
  fs.writeFileSync(file, change(fs.readFileSync(file)));
}

test('V8 takes the bytecode that the build wrote, wherever the build is copied', async (t) => {
  const { code, cached } = await copyOfBuild(t).print();
  t.deepEqual([code, cached], [0, FILES]);
});

const DAMAGE = {
  'has 512 bytes zeroed': (file) =>
    edit(file, (bytes) => bytes.fill(0, bytes.length >> 1, (bytes.length >> 1) + 512)),
  'is cut short': (file) => edit(file, (bytes) => bytes.subarray(0, bytes.length >> 1)),
  'is empty': (file) => fs.truncateSync(file),
  "is another file's": (file, other) => fs.copyFileSync(other, file),
  // Root can read a file of any mode, but not a directory.
  'cannot be read': (file) => (fs.rmSync(file), fs.mkdirSync(file)),
};

for (const [problem, damage] of Object.entries(DAMAGE)) {
  for (const [name, other] of [FILES, FILES.toReversed()]) {
    test.serial(`the cache of ${name} is ignored if it ${problem}`, async (t) => {
      const build = copyOfBuild(t);
      damage(build.cache(name), build.cache(other));
      const { code, stdout, stderr, cached } = await build.print();
      t.deepEqual([code, cached], [0, [other]], stderr);
      t.regex(stdout, /^example\.com\/a +b /m);
    });
  }
}

test('an edit to main.cjs that keeps its length takes effect', async (t) => {
  const build = copyOfBuild(t);
  edit(build.source('main.cjs'), (bytes) =>
    bytes.toString().replaceAll('hostcaps.dev', 'hostcaps.org'),
  );
  const { stdout, cached } = await build.print();
  t.regex(stdout, /^hostcaps\.org\/arch /m);
  t.deepEqual(cached, ['lib-valibot.cjs']);
});

test("an edit to a library's file that keeps its length takes effect", async (t) => {
  const build = copyOfBuild(t);
  edit(build.source('lib-valibot.cjs'), (bytes) =>
    bytes.toString().replace('Object.defineProperty', 'anEditedVariable'.padEnd(21)),
  );
  const { stderr, cached } = await build.print();
  t.regex(stderr, /anEditedVariable is not defined/);
  t.deepEqual(cached, ['main.cjs']);
});
