#!/usr/bin/env node
// The file that `bin` names. The build makes it CommonJS.
import { cachedRequire } from './code-cache.js';

cachedRequire(__dirname, require)('./main.cjs');
