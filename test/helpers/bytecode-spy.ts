/** A script to preload. It reports each file whose bytecode V8 was given and took. */
export const BYTECODE_SPY = `const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    if (this.cachedDataRejected === false) console.error('bytecode:', options.filename);
  }
};`;
