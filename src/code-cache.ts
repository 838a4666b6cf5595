import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';

type ModuleBody = (
  module: { exports: unknown },
  exports: unknown,
  require: (name: string) => unknown,
) => void;

/** Bytecode suits one release of Node.js. Any other finds none, and compiles as usual. */
export function cacheFileOf(file: string): string {
  return path.join(
    path.dirname(file),
    `bytecode-${process.version}-${process.arch}`,
    path.basename(file, '.cjs'),
  );
}

export function compile(file: string): vm.Script {
  const cacheFile = cacheFileOf(file);
  return new vm.Script(
    `(function (module, exports, require) {${fs.readFileSync(file, 'utf8')}\n})`,
    {
      filename: file,
      cachedData: fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined,
    },
  );
}

/** A `require` for the bundle's files that uses the bytecode which the build left beside them. */
export function cachedRequire(directory: string, requireBuiltIn: (name: string) => unknown) {
  const modules = new Map<string, { exports: unknown }>();
  return function load(name: string): unknown {
    if (!name.startsWith('./')) return requireBuiltIn(name);
    let module = modules.get(name);
    if (!module) {
      module = { exports: {} };
      modules.set(name, module);
      (compile(path.join(directory, name)).runInThisContext() as ModuleBody)(
        module,
        module.exports,
        load,
      );
    }
    return module.exports;
  };
}
