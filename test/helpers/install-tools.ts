// Runs before ava, whose test files would otherwise race to install.
import { CONTROL_PLANE, ensureTools, howToGet } from './tools.js';

if (!ensureTools(CONTROL_PLANE))
  console.error(`Skipping the cluster tests: ${howToGet(CONTROL_PLANE)}`);
