// Runs before ava, whose test files would otherwise race to install.
import { CONTROL_PLANE, ensureTools, HELM, howToGet } from './tools.js';

for (const tools of [CONTROL_PLANE, HELM]) {
  if (!ensureTools(tools)) console.error(`Some tests will be skipped: ${howToGet(tools)}`);
}
