// Bundles src/ into dist/. Each dynamic import becomes a file that loads on first use.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import esbuild from 'esbuild';
import { leanImports } from './lean-imports.js';
import { licencesOf } from './licences.js';

const TARGET = { platform: 'node', target: 'node20', logLevel: 'warning' };
const BUNDLE = { ...TARGET, bundle: true, metafile: true };
const metafiles = [];

fs.rmSync('dist', { recursive: true, force: true });
await esbuild.build({
  ...BUNDLE,
  entryPoints: { hostcaps: 'src/launcher.ts', 'write-bytecode': 'src/write-bytecode.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
});

// esbuild splits only ES modules, but CommonJS starts sooner: split first, then convert each file.
const { outputFiles, metafile } = await esbuild.build({
  ...BUNDLE,
  entryPoints: ['src/main.ts'],
  splitting: true,
  format: 'esm',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  external: ['./lib-*'],
  plugins: [
    leanImports(async (options) =>
      metafiles.push((await esbuild.build({ ...BUNDLE, ...options })).metafile),
    ),
  ],
  write: false,
});
for (const { path, text } of outputFiles) {
  const { code } = await esbuild.transform(text, {
    ...TARGET,
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    supported: { 'dynamic-import': false },
  });
  fs.writeFileSync(path, code);
}

fs.writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf([metafile, ...metafiles]));
execFileSync(process.execPath, ['dist/write-bytecode.cjs'], { stdio: 'inherit' });
